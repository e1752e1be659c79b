// "DeviceCartPole-v1": CartPole-v1 in float32 tensors, for any device. It is
// the pattern for a simulator on a GPU, and uses only the public API.

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>

#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>
#include <vector>

#include "tandem/envs/env.h"
#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

class DeviceCartPole final : public Env {
 public:
  DeviceCartPole(const Args& /*args*/, int64_t batch, at::Device device)
      : Env(Batched(OneCart(), batch, device)),
        start_(Bounded(-0.05, 0.05, {batch, 4}, device)),
        state_(start_.Zero()),
        steps_(at::zeros({batch, 1}, at::dtype(at::kLong).device(device))) {}

  // Nothing below reads a tensor on the host, or branches on one.
  bool ResetsEveryStep() const override { return true; }

  std::optional<EnvSnapshot> Save() const override {
    return EnvSnapshot{
        .state = {{{"state", state_.clone()}, {"steps", steps_.clone()}}, {}}};
  }
  // No step writes into these in place, so they need no copy.
  void Load(const EnvSnapshot& snapshot) override {
    state_ = snapshot.state["state"].to(state_.device());
    steps_ = snapshot.state["steps"].to(steps_.device());
  }

 private:
  static constexpr double kTrackEnd = 2.4;
  static constexpr double kFallen = 12 * std::numbers::pi / 180;
  static constexpr int64_t kEpisodeSteps = 500;

  static EnvSpecs OneCart() {
    constexpr double kAny = std::numeric_limits<double>::infinity();
    const at::Tensor high =
        at::tensor({2 * kTrackEnd, kAny, 2 * kFallen, kAny}, at::kFloat);
    return {.observation = Bounded(high.neg(), high), .action = Categorical(2)};
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    // It draws for every row, and keeps the draws of those that have ended.
    Rng rng = context.NewStream();
    state_ = at::where(mask.unsqueeze(1), start_.Rand(rng), state_);
    steps_ = steps_.masked_fill(mask.unsqueeze(1), 0);
    observation.Set("observation", state_);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& /*context*/) override {
    // A cart of 1 kg is pushed with 10 N. Its pole has 0.1 kg, and is 1 m long.
    const std::vector<at::Tensor> x = state_.unbind(1);
    const at::Tensor sine = x[2].sin();
    const at::Tensor cosine = x[2].cos();
    const at::Tensor force = input["action"].to(at::kFloat) * 20 - 10;
    const at::Tensor push = (force + 0.05 * x[3].square() * sine) / 1.1;
    const at::Tensor turning =
        (9.8 * sine - cosine * push) / (2.0 / 3 - cosine.square() / 22);
    const at::Tensor acceleration = push - turning * cosine / 22;
    state_ =
        state_.add(at::stack({x[1], acceleration, x[3], turning}, 1), 0.02);
    steps_ = steps_ + 1;

    const auto beyond = [&](int64_t column, double limit) {
      return state_.narrow(1, column, 1).abs().gt(limit);
    };
    next["reward"].fill_(1);
    next.Set("observation", state_)
        .Set("terminated", beyond(0, kTrackEnd).logical_or(beyond(2, kFallen)))
        .Set("truncated", steps_.ge(kEpisodeSteps));
  }

  Spec start_;
  // Position, velocity, angle and angular velocity.
  at::Tensor state_;
  at::Tensor steps_;
};

}  // namespace

TANDEM_REGISTER_ENV("DeviceCartPole-v1", DeviceCartPole);

}  // namespace tandem::internal
