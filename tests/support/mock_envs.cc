#include "tandem/tests/support/mock_envs.h"

#include <ATen/ops/arange.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "tandem/envs/registry.h"

namespace tandem::test {

EnvSpecs Corridor::Specs() const {
  return {.observation = Bounded(0, length_, {1}), .action = Categorical(2)};
}

Outcome Corridor::Step(State& state, int64_t action, Rng& /*rng*/) const {
  state.position =
      std::clamp(state.position + (action == 1 ? 1.0F : -1.0F), 0.0F, length_);
  return {.reward = -1, .terminated = state.position == length_};
}

Counter::Counter(const Args& args, int64_t batch, at::Device device)
    : Env(Batched(
          {.observation = Composite{{"observation", Unbounded({1})},
                                    {{"sensor", "noise"}, Bounded(0, 1, {2})}},
           .action = Categorical(3)},
          batch, device)),
      snapshots_(args.Get("snapshots", true)),
      count_(specs().observation["observation"].Zero()) {}

std::optional<EnvSnapshot> Counter::Save() const {
  if (!snapshots_) return std::nullopt;
  return EnvSnapshot{.state = TensorDict().Set("count", count_.clone())};
}

void Counter::Load(const EnvSnapshot& snapshot) {
  count_.copy_(snapshot.state["count"]);
}

void Counter::DoReset(const at::Tensor& mask, TensorDict& observation,
                      const Context& context) {
  count_.masked_fill_(mask.unsqueeze(1), 0);
  Observe(observation, context);
}

void Counter::DoStep(const TensorDict& input, TensorDict& next,
                     const Context& context) {
  count_.add_(1);
  Observe(next, context);
  // One is written into its tensor and one replaces it, since both are allowed.
  next["reward"].copy_(input["action"].unsqueeze(1));
  next.Set(
      "terminated",
      count_.ge(at::arange(2, batch() + 2).unsqueeze(1).to(count_.device())));
}

void Counter::Observe(TensorDict& out, const Context& context) const {
  Rng rng = context.NewStream();
  out.Set("observation", count_);
  out.Set({"sensor", "noise"},
          specs().observation[{"sensor", "noise"}].Rand(rng));
}

TANDEM_REGISTER_ENV("Corridor", Corridor);
TANDEM_REGISTER_ENV("Counter", Counter);

}  // namespace tandem::test
