// The environment "Gadget", which has some of everything for transforms and
// workers to act on. With the option `cast` it comes inside a
// DeviceCastTransform, for process workers, which know environments only by id:
//
//   cast                         the device to cast "observation" and "action"
//   to observation_key, action_key  the out-key and the inner key
//
// Row i's episodes last 2 + i % 3 steps, and those of its first agent one.

#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/env.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/envs/transforms/transformed_env.h"

namespace tandem::test {
namespace {

EnvSpecs SpecsOfOne() {
  EnvSpecs specs = {
      .observation =
          Composite{
              {"observation", Bounded(-1, 9, {2})},
              {"pixels", Bounded(0, 255, {4, 6, 3}, at::kByte)},
              {"precise", Unbounded({1}, at::kDouble)},
              {"action_mask", Binary(3, {}, at::kBool)},
              {"agents", Composite({{"view", Bounded(0, 1, {2, 1})}}, {2})}},
      .action = Composite{{"action", Bounded(2, 4, {2})},
                          {"choice", Categorical(3)}}};
  specs.done.Set("agents", internal::FlagSpecs().Expand({2}));
  return specs;
}

class Gadget final : public Env {
 public:
  Gadget(int64_t batch, at::Device device)
      : Env(Batched(SpecsOfOne(), batch, device)),
        steps_(at::zeros({batch, 1})) {}

  std::optional<EnvSnapshot> Save() const override {
    return EnvSnapshot{.version = 3,
                       .state = TensorDict().Set("steps", steps_.clone())};
  }

  void Load(const EnvSnapshot& snapshot) override {
    TORCH_CHECK(snapshot.version == 3, "the snapshot's version was lost");
    steps_.copy_(snapshot.state["steps"]);
  }

 private:
  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    steps_.masked_fill_(mask.cpu().unsqueeze(1), 0);
    Observe(observation, context);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override {
    steps_.add_(1);
    Observe(next, context);
    // On the device, so that an action from elsewhere throws.
    next["reward"].add_(input["action"].sum(1, true));
    next["terminated"].copy_(steps_.ge(at::arange(batch())
                                           .add(context.first_row)
                                           .remainder(3)
                                           .add(2)
                                           .unsqueeze(1)));
    next[{"agents", "terminated"}].select(1, 0).fill_(true);
  }

  void Observe(TensorDict& out, const Context& context) const {
    const RowStreams streams = context.NewRowStreams();
    for (int64_t row = 0; row < batch(); ++row) {
      Rng rng = streams[row];
      for (const auto& [key, value] : one_.Rand(rng).Leaves())
        out[key][row].copy_(value);
    }
    out["observation"].narrow(1, 0, 1).copy_(steps_);
    out["action_mask"].select(1, 1).fill_(true);
  }

  Composite one_ = SpecsOfOne().observation;
  at::Tensor steps_;
};

std::unique_ptr<Env> MakeGadget(const Args& args, int64_t batch,
                                at::Device device) {
  auto env = std::make_unique<Gadget>(batch, device);
  const std::string cast = args.Get("cast", "");
  const TransformKeys keys = {{"observation"},
                              {args.Get("observation_key", "observation")},
                              {"action"},
                              {args.Get("action_key", "action")}};
  if (cast.empty()) return env;
  return Transformed(std::move(env), std::make_shared<DeviceCastTransform>(
                                         cast, std::nullopt, keys));
}

TANDEM_INTERNAL_AT_STARTUP(RegisterEnv("Gadget", MakeGadget));

}  // namespace
}  // namespace tandem::test
