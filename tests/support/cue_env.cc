// The environment "Cue": in one step, each element of a nested action should
// name a random bit. The best return is 0, and ignoring the bit gives -0.5 at
// best.
//
//   space           continuous, discrete or mixed
//   centre, radius  of the continuous elements' bounds

#include <ATen/ops/zeros.h>

#include <cstdint>
#include <optional>
#include <string>

#include "tandem/envs/env.h"
#include "tandem/envs/registry.h"

namespace tandem::test {
namespace {

class Cue final : public Env {
 public:
  Cue(const Args& args, int64_t batch, at::Device device)
      : Env(Batched(SpecsOf(args), batch, device)),
        cues_(at::zeros({batch}, at::kLong)) {}

  std::optional<EnvSnapshot> Save() const override {
    return EnvSnapshot{.state = TensorDict().Set("cues", cues_.clone())};
  }
  void Load(const EnvSnapshot& snapshot) override {
    cues_.copy_(snapshot.state["cues"]);
  }

 private:
  static EnvSpecs SpecsOf(const Args& args) {
    const double centre = args.Get("centre", 0.0);
    const double radius = args.Get("radius", 1.0);
    const std::string space =
        args.Choose("space", {"continuous", "discrete", "mixed"}, "continuous");
    EnvSpecs specs = {.observation = Composite{{"cue", Categorical(2)},
                                               {"hint", Bounded(0, 1, {1})},
                                               {"legal", Binary(3)}}};
    if (space != "discrete") {
      specs.action
          .Set({"action", "push"},
               Bounded(centre - radius, centre + radius, {}))
          .Set({"action", "arm"},
               Bounded(centre - radius, centre + radius, {1, 2}));
    }
    if (space == "continuous") return specs;
    specs.action.Set({"action", "pick"}, Categorical(3))
        .Set({"action", "lamp"}, Binary(1))
        .Set({"action", "shift"}, Bounded(5, 6, {1, 1}, at::kInt));
    specs.action_masks = {{{"action", "pick"}, "legal"}};
    return specs;
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    const RowStreams streams = context.NewRowStreams();
    for (int64_t row = 0; row < batch(); ++row) {
      if (mask[row].item<bool>()) cues_[row] = streams[row].Integer(0, 1);
    }
    Observe(observation);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& /*context*/) override {
    const auto leaves = specs().action.Leaves();
    const at::Tensor wanted = cues_.unsqueeze(1).to(at::kFloat);
    for (const auto& [key, spec] : leaves) {
      const auto rows = [&](const at::Tensor& x) {
        return x.reshape({batch(), -1}).to(at::kFloat);
      };
      const at::Tensor above = rows(input[key]).sub(rows(spec.low()));
      TORCH_CHECK(
          key != Key({"action", "pick"}) || above.lt(2).all().item<bool>(),
          "the last pick is not legal");
      // A continuous element should be a quarter or three quarters of the way
      // up.
      const at::Tensor miss = at::isFloatingType(spec.dtype())
                                  ? above.div(rows(spec.high().sub(spec.low())))
                                        .mul(2)
                                        .sub(0.5)
                                        .sub(wanted)
                                  : above.sub(wanted);
      next["reward"].sub_(miss.abs().mean(1, /*keepdim=*/true),
                          1.0 / static_cast<double>(leaves.size()));
    }
    next["terminated"].fill_(true);
    Observe(next);
  }

  void Observe(TensorDict& out) const {
    out["cue"].copy_(cues_);
    out["hint"].copy_(cues_.unsqueeze(1));
    out["legal"].slice(1, 0, 2).fill_(1);
  }

  at::Tensor cues_;
};

TANDEM_REGISTER_ENV("Cue", Cue);

}  // namespace
}  // namespace tandem::test
