// An environment and a model that do on a device what users' own may.

#include <ATen/ops/rand.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "tandem/envs/registry.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/device/test_device.h"

namespace tandem::test {
namespace {

// Its constructor and its steps draw from the device's own generator. It cannot
// be built where the variable NO_SIMULATOR is set. With the option
// `break_once`, the process that makes that folder breaks its devices in its
// next step.
class Lottery final : public Env {
 public:
  Lottery(const Args& args, int64_t batch, at::Device device)
      : Env(Batched({.observation = Unbounded({2}), .action = Categorical(2)},
                    batch, device)),
        break_once_(args.Get("break_once", "")),
        odds_(at::rand({batch, 2}, device).mul(args.Get("scale", 1.0))) {
    TORCH_CHECK(std::getenv("NO_SIMULATOR") == nullptr,
                "the simulator is not installed");
  }

  std::optional<EnvSnapshot> Save() const override { return EnvSnapshot(); }
  void Load(const EnvSnapshot& /*snapshot*/) override {}

 private:
  void DoReset(const at::Tensor& /*mask*/, TensorDict& observation,
               const Context& /*context*/) override {
    observation.Set("observation", odds_);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& /*context*/) override {
    if (!break_once_.empty() && std::filesystem::create_directory(break_once_))
      BreakTestDevices();
    const at::Tensor draws = at::rand(odds_.sizes(), odds_.device());
    next.Set("observation", odds_)
        .Set("reward", odds_.gather(1, input["action"].unsqueeze(1)))
        .Set("terminated", draws.slice(1, 1).lt(0.2));
  }

  std::string break_once_;
  at::Tensor odds_;
};

// For CartPole. It reads a number back in every step.
Model WithAWait(const EnvSpecs& /*specs*/, const Args& /*args*/) {
  const auto scaled = [](const at::Tensor& x) {
    return x.div(1 + x.abs().max().item<float>());
  };
  return SharedActorCritic(
      Wrap(scaled, {"observation"}, {"features"}),
      Sequential({Wrap(Mlp(4, {}, 2), {"features"}, {"logits"}),
                  SampleCategorical("logits", "action")}),
      Wrap(Mlp(4, {}, 1), {"features"}, {"state_value"}));
}

TANDEM_REGISTER_ENV("Lottery", Lottery);
TANDEM_REGISTER_MODEL("waiting", WithAWait);

}  // namespace
}  // namespace tandem::test
