#include "tandem/envs/collector.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <string>
#include <utility>

#include "tandem/accelerator/captured_step.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/device/device_simulator.h"
#include "tandem/envs/device/host_simulator.h"
#include "tandem/envs/rollouts/collection.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/modules/plan/inference.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem {
namespace {

using internal::KeysOf;

class RandomPolicy final : public TensorDictModule {
 public:
  explicit RandomPolicy(const Env& env)
      : TensorDictModule(InKeys(env.specs()), KeysOf({env.specs().action})),
        env_(env) {}

 private:
  static std::vector<Key> InKeys(const EnvSpecs& specs) {
    std::vector<Key> keys = {"done"};
    for (const auto& [action, mask] : specs.action_masks) keys.push_back(mask);
    return keys;
  }

  void DoForward(TensorDict& data, const Context& context) override {
    env_.RandomAction(data, context);
  }

  const Env& env_;
};

// What passes from one step to the next. The flags at the top never do, since
// they cause a reset.
std::vector<Key> LastingKeys(const EnvSpecs& specs) {
  std::vector<Key> keys = KeysOf({specs.observation, specs.done});
  for (const Key& flag : KeysOf({internal::FlagSpecs()}))
    std::erase(keys, flag);
  return keys;
}

void CheckInputs(const TensorDictModule& policy, const TensorDict& root,
                 const Composite& actions) {
  for (const auto& [key, spec] : policy.state_spec().Leaves()) {
    TORCH_CHECK(root.Contains(key),
                "the environment does not carry the policy's state ", key,
                "; transform it with PrimersFor(policy)");
  }
  // Its buffer would hold what an earlier collection left there.
  for (const Key& key : policy.optional_keys()) {
    TORCH_CHECK(root.Contains(key) || !(internal::Has(policy.out_keys(), key) ||
                                        actions.Has(key)),
                "the policy reads ", key,
                " before writing it; to carry it from step to step, write it "
                "under \"next\" and declare a state_spec");
  }
}

// The keys in "next" that the policy writes.
std::vector<Key> CarriedKeys(const TensorDictModule& policy) {
  std::vector<Key> keys;
  for (const Key& key : policy.out_keys()) {
    if (const std::optional<Key> carried = internal::WithinNext(key))
      keys.push_back(*carried);
  }
  return keys;
}

// Of the policy's, but for its recurrent state. A user's own environment or
// transform may read any.
std::vector<Key> OutputsToRead(const TensorDictModule& policy,
                               const EnvSpecs& specs,
                               const internal::BoundEnv& env) {
  const Composite state = policy.state_spec();
  std::vector<Key> keys = policy.out_keys();
  std::erase_if(keys, [&](const Key& key) {
    if (const std::optional<Key> carried = internal::WithinNext(key))
      return state.Has(*carried);
    return env.general.empty() && !specs.action.Has(key);
  });
  return keys;
}

// One step with every entry that the environment and the policy write.
TensorDict StepLayout(const EnvSpecs& specs, TensorDictModule& policy,
                      ActionMode actions, bool from_host) {
  TensorDict step = internal::ZeroRoot(specs);
  CheckInputs(policy, step, specs.action);
  const TensorDict blank =
      step.ShallowCopy().Update(internal::Blank(specs.observation));
  TensorDict written = internal::DryRun(
      policy, from_host ? blank.To(policy.device()) : blank, actions);
  if (from_host) written = written.To(at::kCPU);

  for (const Key& key : KeysOf({specs.action})) {
    TORCH_CHECK(written.Contains(key), "the policy does not write ", key,
                ", which the environment needs");
  }
  step.Update(specs.action.Zero()).Set("next", internal::ZeroNext(specs));
  for (const auto& [key, tensor] : written.Leaves()) {
    if (step.Contains(key)) {
      internal::CheckSameLayout(written.Select({key}), step.Select({key}),
                                "the policy does not fit the environment");
    } else {
      step.Update(written.Select({key}));
    }
  }
  return step;
}

std::function<void(int64_t)> Carry(const at::Tensor& from,
                                   const at::Tensor& to) {
  if (!from.is_cpu()) {
    return
        [from, to](int64_t t) { to.select(0, t + 1).copy_(from.select(0, t)); };
  }
  const auto size = static_cast<int64_t>(from.nbytes()) / from.size(0);
  // The collector's other members keep the buffers alive.
  return [source = static_cast<const char*>(from.const_data_ptr()),
          target = static_cast<char*>(to.data_ptr()), size](int64_t t) {
    std::copy_n(source + t * size, size, target + (t + 1) * size);
  };
}

}  // namespace

Collector::Collector(Env& env, ModulePtr policy, CollectorOptions options)
    : env_(env),
      policy_(policy == nullptr && !env.specs().action.Leaves().empty()
                  ? std::make_shared<RandomPolicy>(env)
                  : std::move(policy)),
      options_(std::move(options)) {
  const int64_t steps = options_.steps;
  TORCH_CHECK(steps > 0, "a collection needs at least one step, not ", steps);
  const at::NoGradGuard no_grad;
  const bool on_device = options_.device_inference && policy_ != nullptr &&
                         !policy_->device().is_cpu();
  const bool from_host = on_device && internal::AreOnCpu(env.specs());
  const TensorDict buffers = internal::ZeroSteps(
      policy_ == nullptr
          ? internal::ZeroRoot(env.specs())
                .Set("next", internal::ZeroNext(env.specs()))
          : StepLayout(env.specs(), *policy_, options_.actions, from_host),
      steps + 1);
  result_ = Transpose(
      buffers.Apply(
          [&](const at::Tensor& leaf) { return leaf.narrow(0, 0, steps); },
          {steps, env.batch()}),
      0, 1);
  const TensorDict observations = buffers.Select(LastingKeys(env.specs()));
  first_observation_ = internal::StepOf(observations, 0);
  last_observation_ = internal::StepOf(observations, steps);
  for (const auto& [key, leaf] : observations.Leaves())
    carries_.push_back(Carry(buffers.Get(Key("next") / key), leaf));
  first_observation_.UpdateInPlace(
      internal::Blank(env.specs().observation)
          .Select(KeysOf({env.specs().observation})));
  if (policy_ == nullptr) {
    act_ = [](int64_t /*t*/, const Context& /*context*/) {};
  } else if (!on_device) {
    internal::BoundPolicy bound = internal::Bind(*policy_, buffers);
    act_ = std::move(bound.step);
    general_ = std::move(bound.general);
  } else if (const std::string why =
                 internal::WhyNotCaptured(policy_->device());
             !why.empty()) {
    general_ = {{"the policy", why}};
  }
  if (on_device && !from_host) {
    on_device_ = internal::StepsForDeviceSimulator(*policy_, env, buffers,
                                                   options_.actions);
    if (on_device_->steps_env()) return;
  }
  bound_env_ = internal::Bind(
      env, buffers,
      policy_ == nullptr ? std::vector<Key>() : CarriedKeys(*policy_));
  general_.insert(general_.end(), bound_env_.general.begin(),
                  bound_env_.general.end());
  if (from_host) {
    on_device_ = internal::StepsForHostSimulator(
        *policy_, buffers, OutputsToRead(*policy_, env.specs(), bound_env_),
        options_.actions);
  }
}

const std::vector<internal::GeneralPath>& internal::GeneralPathsOf(
    const Collector& collector) {
  return collector.general_;
}

TensorDict Collector::Collect(const Rng& rng) {
  for (internal::Collection collection(*this, rng); !collection.Advance();) {
  }
  return Layout();
}

std::optional<TensorDict> Collector::Save() const {
  if (!started_) return TensorDict();
  const std::optional<EnvSnapshot> env = env_.Save();
  if (!env) return std::nullopt;
  return TensorDict(
      {{"env", env->state},
       {"env_version", at::scalar_tensor(env->version, at::kLong)},
       {"observation", last_observation_.Clone()}},
      {});
}

void Collector::Load(const TensorDict& snapshot) {
  started_ = false;
  if (snapshot.Keys().empty()) return;
  const TensorDict observation = snapshot.GetNested("observation");
  internal::CheckSameLayout(observation, last_observation_,
                            "the snapshot does not fit the environment");
  env_.Load({.version = snapshot["env_version"].item<int64_t>(),
             .state = snapshot.GetNested("env").Clone()});
  last_observation_.UpdateInPlace(observation);
  started_ = true;
}

TensorDict Rollout(Env& env, ModulePtr policy, const RolloutOptions& options) {
  return Collector(env, std::move(policy),
                   {.steps = options.steps, .actions = options.actions})
      .Collect(Rng(options.seed))
      .Apply([](const at::Tensor& leaf) {
        return leaf.clone(at::MemoryFormat::Contiguous);
      });
}

}  // namespace tandem
