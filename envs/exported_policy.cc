#include "tandem/envs/exported_policy.h"

#include <ATen/core/grad_mode.h>

#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/envs/core/acting_weights.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/core/warnings.h"
#include "tandem/envs/env.h"
#include "tandem/envs/export/export_check.h"
#include "tandem/envs/export/export_folder.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/model.h"
#include "tandem/modules/plan/inference.h"
#include "tandem/modules/weights.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/core/same_layout.h"

namespace tandem {
namespace {

// Stands in for the caller's environments, so that the transforms run just as
// they did in training.
class Relay final : public Env {
 public:
  // `shown` must outlive it.
  Relay(EnvSpecs specs, const TensorDict& shown)
      : Env(std::move(specs)), shown_(shown) {}

 private:
  void DoReset(const at::Tensor& /*mask*/, TensorDict& observation,
               const Context& /*context*/) override {
    observation.UpdateInPlace(shown_);
  }
  void DoStep(const TensorDict& /*input*/, TensorDict& next,
              const Context& /*context*/) override {
    next.UpdateInPlace(shown_);
  }

  const TensorDict& shown_;
};

// NaN shows if a transform mixes one of them into what the policy reads. No
// other dtype could.
TensorDict PrivilegedIn(const EnvSpecs& specs, const Model& model,
                        bool transformed) {
  TensorDict stand_ins(specs.observation.shape());
  for (const auto& [key, spec] : specs.observation.Leaves()) {
    if (model.value == nullptr || !internal::Has(model.value->in_keys(), key) ||
        internal::Has(model.policy->in_keys(), key))
      continue;
    if (at::isFloatingType(spec.dtype())) {
      stand_ins.Set(key,
                    spec.Zero().fill_(std::numeric_limits<float>::quiet_NaN()));
    } else if (!transformed) {
      stand_ins.Set(key, spec.Zero());
    }
  }
  return stand_ins;
}

}  // namespace

struct ExportedPolicy::State {
  std::string env_id;
  Args env_args;
  Args env_python;
  EnvSpecs specs;
  TensorDict shown;
  TransformPtr transforms;
  std::unique_ptr<Env> env;
  ModulePtr policy;
  std::unique_ptr<internal::Inference> planned;
  // Stand-ins for the observations that only the critic reads.
  TensorDict privileged;
  // The last step, with all that the policy wrote.
  std::optional<TensorDict> last;
};

absl::StatusOr<std::unique_ptr<ExportedPolicy>> ExportedPolicy::Load(
    const std::filesystem::path& folder, int64_t batch) {
  return internal::Catching(
      [&]() -> absl::StatusOr<std::unique_ptr<ExportedPolicy>> {
        if (batch < 1) {
          return absl::InvalidArgumentError(
              absl::StrCat("a batch needs at least one row, not ", batch));
        }
        const internal::Export saved = internal::Export::Read(folder);
        auto state = std::make_unique<State>(
            State{.env_id = saved.env_id,
                  .env_args = saved.env_args,
                  .env_python = saved.env_python,
                  .specs = Batched(saved.specs, batch),
                  .transforms = MakeTransforms(saved.transforms)});
        std::unique_ptr<Env> env =
            Transformed(std::make_unique<Relay>(state->specs, state->shown),
                        state->transforms);
        const Model model = MakeModel(saved.model.Get("id", ""), env->specs(),
                                      saved.model, Rng(0));
        state->policy = model.policy;
        state->planned = std::make_unique<internal::Inference>(
            *model.policy, model.policy->out_keys());
        state->privileged =
            PrivilegedIn(state->specs, model,
                         internal::CountTransforms(saved.transforms) > 0);
        if (const std::optional<std::string> reason = WhyInputsDiffer(
                saved, model.policy->in_keys(), internal::Driver::kWholeSteps))
          internal::WarnOnce(*reason);
        state->policy->SetTraining(false);
        internal::LoadActingWeights(Weights(*state->policy), *state->transforms,
                                    saved.weights);
        state->env = internal::Primed(std::move(env), state->policy);
        return std::unique_ptr<ExportedPolicy>(
            new ExportedPolicy(std::move(state)));
      });
}

ExportedPolicy::ExportedPolicy(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
ExportedPolicy::~ExportedPolicy() = default;

const std::string& ExportedPolicy::env_id() const { return state_->env_id; }
const Args& ExportedPolicy::env_args() const { return state_->env_args; }
const Args& ExportedPolicy::env_python() const { return state_->env_python; }
const EnvSpecs& ExportedPolicy::specs() const { return state_->specs; }

TensorDict ExportedPolicy::Act(const TensorDict& observation,
                               const at::Tensor& is_init,
                               const Context& context) {
  const at::NoGradGuard no_grad;
  Env& env = *state_->env;
  TORCH_CHECK(
      is_init.scalar_type() == at::kBool && is_init.numel() == env.batch(),
      "is_init must be ", env.batch(), " bools, not ", is_init.dtype(), " ",
      is_init.sizes());
  TensorDict left_out(observation.batch_size());
  for (const auto& [key, stand_in] : state_->privileged.Leaves()) {
    if (!observation.Contains(key)) left_out.Set(key, stand_in);
  }
  const TensorDict shown = observation.ShallowCopy().Update(left_out).Select(
      internal::KeysOf({specs().observation}));
  internal::CheckSameLayout(shown, specs().observation.Zero(),
                            "the observation does not fit the policy");
  state_->shown = shown;

  TensorDict step;
  if (state_->last) {
    step = env.Step(*state_->last, context)
               .GetNested("next")
               .Select(internal::KeysOf(
                   {env.specs().observation, env.specs().done}));
    if (is_init.any().item<bool>())
      step = env.Reset(is_init.reshape({-1}), step, context);
  } else {
    step = env.Reset(context);
  }
  if (!left_out.Keys().empty()) {
    for (const auto& [key, input] :
         step.Select(state_->policy->in_keys(), /*strict=*/false).Leaves()) {
      TORCH_CHECK(!input.isnan().any().item<bool>(), "the policy's input ", key,
                  " is NaN; a transform may need an observation that was left "
                  "out, such as ",
                  left_out.Leaves().front().first);
    }
  }
  const std::optional<TensorDict> written = state_->planned->Run(step, context);
  step =
      written ? step.Update(*written) : state_->policy->Forward(step, context);
  state_->last = step;
  // A policy may step outside the bounds, and environments clip that.
  return specs().action.Project(
      state_->transforms->Inverse(step.ShallowCopy(), context)
          .Select(internal::KeysOf({specs().action})));
}

}  // namespace tandem
