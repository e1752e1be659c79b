#include "tandem/envs/classic/cartpole.h"

#include <ATen/ops/tensor.h>

#include <limits>

#include "tandem/envs/registry.h"

namespace tandem::internal {

EnvSpecs CartPole::Specs() {
  // Twice the limits, so that the observation that ends an episode is a member
  // too.
  constexpr double kAny = std::numeric_limits<double>::infinity();
  const at::Tensor high =
      at::tensor({2 * kMaxPosition, kAny, 2 * kMaxAngle, kAny}, at::kFloat);
  return {.observation = Bounded(high.neg(), high), .action = Categorical(2)};
}

CartPole::State CartPole::Reset(Rng& rng) {
  const auto draw = [&] { return 0.1 * rng.UniformDouble() - 0.05; };
  return {.position = draw(),
          .velocity = draw(),
          .angle = draw(),
          .angular_velocity = draw()};
}

namespace {

// It shows only the position and the angle, so a policy needs memory.
struct CartPoleNoVelocity : CartPole {
  static EnvSpecs Specs() {
    const at::Tensor high =
        at::tensor({2 * kMaxPosition, 2 * kMaxAngle}, at::kFloat);
    return {.observation = Bounded(high.neg(), high), .action = Categorical(2)};
  }

  static void Observe(const State& state, std::span<float> out) {
    out[0] = static_cast<float>(state.position);
    out[1] = static_cast<float>(state.angle);
  }
};

}  // namespace

TANDEM_REGISTER_ENV("CartPole-v1", CartPole);
TANDEM_REGISTER_ENV("CartPoleNoVelocity-v1", CartPoleNoVelocity);

}  // namespace tandem::internal
