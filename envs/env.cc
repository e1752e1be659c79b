#include "tandem/envs/env.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/ones.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "tandem/base/status.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/core/step_slots.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem {

Env::Env(EnvSpecs specs)
    : specs_(std::move(specs)),
      flag_levels_(internal::FlagLevels(specs_.done)) {
  const at::IntArrayRef batch = specs_.done.shape();
  TORCH_CHECK(batch.size() == 1 && specs_.observation.shape() == batch &&
                  specs_.action.shape() == batch &&
                  specs_.reward.shape() == batch,
              "an environment's specs must all have one batch dim; "
              "tandem::Batched adds it");
  for (const auto& [key, flag] : internal::FlagSpecs().Leaves()) {
    TORCH_CHECK(specs_.done.Has(key) && specs_.done[key].To(at::kCPU) ==
                                            flag.Expand({batch.front(), 1}),
                "an environment needs the flag ", key,
                ", a bool of shape [batch, 1]");
  }
}

Env::~Env() = default;

TensorDict Env::Reset(const Context& context) {
  return Reset(at::ones({batch()}, at::kBool), internal::ZeroRoot(specs_),
               context);
}

TensorDict Env::Reset(const at::Tensor& mask, const TensorDict& current,
                      const Context& context) {
  TORCH_CHECK(mask.scalar_type() == at::kBool && mask.numel() == batch(),
              "a reset needs one bool for each of the ", batch(),
              " rows, but the mask is ", mask.dtype(), " ", mask.sizes());
  const at::NoGradGuard no_grad;
  const at::Tensor rows =
      mask.reshape({batch()}).to(specs_.done["done"].device());
  TensorDict fresh = specs_.observation.Zero();
  internal::FillSlots(
      fresh, internal::kResetMismatch,
      [&](TensorDict& observation) { DoReset(rows, observation, context); });
  TensorDict result = current.ShallowCopy();
  for (const TensorDict& part : {fresh, specs_.done.Zero()}) {
    for (const auto& [key, tensor] : part.Leaves())
      result.Set(key, internal::WhereRows(rows, tensor, current.Get(key)));
  }
  return result;
}

TensorDict Env::RandomAction(TensorDict data, const Context& context) const {
  Rng rng = context.NewStream();
  if (specs_.action_masks.empty()) return data.Update(specs_.action.Rand(rng));
  Composite allowed = specs_.action;
  for (const auto& [action, mask] : specs_.action_masks)
    allowed.Set(action, allowed[action].WithMask(data.Get(mask).to(at::kBool)));
  return data.Update(allowed.Rand(rng));
}

void Env::CheckActions(const TensorDict& data) const {
  for (const auto& [key, spec] : specs_.action.Leaves()) {
    const at::Tensor action = data.Get(key);
    TORCH_CHECK(
        action.sizes() == spec.shape() && action.scalar_type() == spec.dtype(),
        "the environment needs ", key, " to fit ", spec, ", but it is ",
        action.dtype(), " ", action.sizes());
  }
}

TensorDict Env::Step(TensorDict data, const Context& context) {
  CheckActions(data);
  const TensorDict next = internal::ZeroNext(specs_);
  StepInto(data, next, context);
  return data.Update(TensorDict(data.batch_size()).Set("next", next));
}

TensorDict Env::Advance(const TensorDict& stepped, const Context& context) {
  const TensorDict next = stepped.GetNested("next").Select(
      internal::KeysOf({specs_.observation, specs_.done}));
  const at::Tensor done = next.Get("done");
  return done.any().item<bool>() ? Reset(done, next, context) : next;
}

void Env::Load(const EnvSnapshot& /*snapshot*/) {
  TORCH_CHECK(false, "this environment cannot load a snapshot");
}

void Env::StepInto(const TensorDict& input, TensorDict next,
                   const Context& context) {
  const at::NoGradGuard no_grad;
  internal::FillSlots(next, internal::kStepMismatch,
                      [&](TensorDict& out) { DoStep(input, out, context); });
  internal::SettleFlags(next, flag_levels_);
}

namespace internal {

void ClaimObservations(Env& env) {
  env.specs_.provenance.own = KeysOf({env.specs_.observation});
}

std::string TryLoading(c10::function_ref<void()> load) {
  try {
    load();
    return "";
  } catch (const StatusError& error) {
    if (error.code() != absl::StatusCode::kDataLoss) throw;
    return error.what();
  }
}

BoundEnv Bind(Env& env, const TensorDict& steps,
              const std::vector<Key>& carried) {
  return env.DoBind(steps, carried);
}

BoundEnv BindStepAndReset(Env& env, const TensorDict& steps,
                          const std::vector<Key>& carried) {
  const TensorDict next = steps.GetNested("next").Select(
      KeysOf({env.specs_.observation, env.specs_.reward, env.specs_.done}));
  const TensorDict root =
      steps.Select(KeysOf({env.specs_.observation, env.specs_.done}));
  BoundEnv bound = {
      .reads = BoundEnv::Reads::kAnything,
      .general = {{"the environment", "it is stepped through TensorDicts"}}};
  bound.step = [&env, next, input = StepInputs(steps, carried)](
                   int64_t t, const Context& context) {
    const TensorDict given = input(t);
    // Zeroed, or what an earlier unroll left there would differ between actors.
    const TensorDict slots = next.Apply(
        [t](const at::Tensor& leaf) {
          at::Tensor slot = leaf.select(0, t);
          if (!SuitsMemcpy(slot)) return slot.zero_();
          std::memset(slot.data_ptr(), 0, slot.nbytes());
          return slot;
        },
        {env.batch()});
    env.StepInto(given, slots, WithoutComingReset(context));
  };

  const at::Tensor done = next.Get("done");
  if (!AreRaw(root)) {
    bound.reset_finished = [&env, root, done](int64_t t,
                                              const Context& context) {
      const at::Tensor mask = done.select(0, t);
      if (!env.ResetsEveryStep() && !mask.any().item<bool>()) return;
      TensorDict following = StepOf(root, t + 1);
      following.UpdateInPlace(
          env.Reset(mask, following, WithoutComingReset(context)));
    };
    return bound;
  }
  bound.reset_finished = [&env, leaves = root.Leaves(),
                          masks = done.squeeze(-1),
                          flags = RawSteps<bool>(done)](
                             int64_t t, const Context& context) {
    if (std::ranges::count(flags[t], true) == 0) return;
    TensorDict fresh = env.specs_.observation.Zero();
    FillSlots(fresh, kResetMismatch, [&](TensorDict& observation) {
      env.DoReset(masks.select(0, t), observation, WithoutComingReset(context));
    });
    for (const auto& [key, leaf] : leaves) {
      const StepBytes to(leaf);
      const at::Tensor from = fresh.Get(key, at::Tensor());
      CopyMaskedRows(flags[t], from.defined() ? from.const_data_ptr() : nullptr,
                     to[t + 1], to.size());
    }
  };
  return bound;
}

}  // namespace internal
}  // namespace tandem
