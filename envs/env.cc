#include "tandem/envs/env.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/ones.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "tandem/base/status.h"
#include "tandem/envs/step_layout.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/key_ops.h"

namespace tandem {
namespace {

bool HoldsSameTensors(const TensorDict& a, const TensorDict& b) {
  return std::ranges::equal(
      a.Entries(), b.Entries(), [](const auto& x, const auto& y) {
        if (x.value.non_tensor() != nullptr) return false;
        if (x.value.tensor() != nullptr) {
          return y.value.tensor() != nullptr &&
                 x.value.tensor()->is_same(*y.value.tensor());
        }
        return y.value.nested() != nullptr &&
               HoldsSameTensors(*x.value.nested(), *y.value.nested());
      });
}

// Lets `fill` write into the tensors of `slots` or set others, and leaves the
// result in `slots`.
template <typename Fill>
void FillSlots(TensorDict& slots, const char* complaint, Fill fill) {
  TensorDict filled = slots.ShallowCopy();
  fill(filled);
  if (HoldsSameTensors(filled, slots)) return;
  internal::CheckSameLayout(filled, slots, complaint);
  // By leaves, since a level that has become empty does not count.
  std::vector<Key> keys;
  for (const auto& [key, slot] : slots.Leaves()) {
    keys.push_back(key);
    const at::Device device = filled.Get(key).device();
    TORCH_CHECK(device == slot.device(), complaint, ": ", key, " is on ",
                device, ", not on ", slot.device());
  }
  slots.UpdateInPlace(filled.Select(keys));
}

// DoStep may step an environment inside several times, or end its episodes.
Context Unforeseen(Context context) {
  context.worker_streams.coming_reset = nullptr;
  return context;
}

}  // namespace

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
  FillSlots(
      fresh, "the environment's reset does not match its specs",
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
  FillSlots(next, "the environment's step does not match its specs",
            [&](TensorDict& out) { DoStep(input, out, context); });
  // An environment that says only "done" means that the episode is over for
  // good.
  for (const internal::FlagKeys& flags : flag_levels_) {
    const at::Tensor done = next.Get(flags.done);
    const at::Tensor terminated = next.Get(flags.terminated);
    const at::Tensor truncated =
        next.Get(flags.truncated).to(terminated.device());
    terminated.logical_or_(done.to(terminated.device()).gt(truncated));
    done.copy_(terminated.logical_or(truncated));
  }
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
  return {.step =
              [&env, next, present = Exclude(steps, {"next"}),
               written = steps.GetNested("next").Select(carried)](
                  int64_t t, const Context& context) {
                TensorDict input = StepOf(present, t);
                // Copied, since the environment writes into the same slots.
                if (!written.Keys().empty())
                  input.Set("next", StepOf(written, t).Clone());
                // Zeroed, or what an earlier unroll left there would differ
                // between actors.
                const TensorDict slots = next.Apply(
                    [t](const at::Tensor& leaf) {
                      return leaf.select(0, t).zero_();
                    },
                    {env.batch()});
                env.StepInto(input, slots, Unforeseen(context));
              },
          .reset_finished =
              [&env, root, done = next.Get("done")](int64_t t,
                                                    const Context& context) {
                const at::Tensor mask = done.select(0, t);
                if (!mask.any().item<bool>()) return;
                TensorDict following = StepOf(root, t + 1);
                following.UpdateInPlace(
                    env.Reset(mask, following, Unforeseen(context)));
              }};
}

}  // namespace internal
}  // namespace tandem
