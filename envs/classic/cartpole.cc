#include "tandem/envs/classic/cartpole.h"

#include <ATen/ops/tensor.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

constexpr double kGravity = 9.8;
constexpr double kPoleMass = 0.1;
constexpr double kTotalMass = 1.1;
constexpr double kHalfPole = 0.5;
constexpr double kForce = 10;
constexpr double kCartPoleStepSeconds = 0.02;
constexpr double kMaxPosition = 2.4;
constexpr double kMaxAngle = 12 * std::numbers::pi / 180;

// While the pole is up, these few terms of the series leave less than a
// rounding error, and are quicker than the library's functions.
std::pair<double, double> SineAndCosine(double x) {
  if (!(std::abs(x) <= kMaxAngle)) return {std::sin(x), std::cos(x)};
  const double z = x * x;
  const double zz = z * z;
  const double sine =
      (-1 / 6.0 + z * (1 / 120.0)) +
      zz * ((-1 / 5040.0 + z * (1 / 362880.0)) - zz * (1 / 39916800.0));
  const double cosine =
      (-1 / 2.0 + z * (1 / 24.0)) +
      zz * ((-1 / 720.0 + z * (1 / 40320.0)) - zz * (1 / 3628800.0));
  return {x + x * z * sine, 1 + z * cosine};
}

}  // namespace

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

Outcome CartPole::Step(State& state, int64_t action, Rng& /*rng*/) {
  const auto [sine, cosine] = SineAndCosine(state.angle);
  const double force = kForce * static_cast<double>(2 * action - 1);
  const double push = (force + kPoleMass * kHalfPole * state.angular_velocity *
                                   state.angular_velocity * sine) *
                      (1 / kTotalMass);
  const double turning =
      (kGravity * sine - cosine * push) /
      (kHalfPole * (4.0 / 3 - kPoleMass / kTotalMass * cosine * cosine));
  const double acceleration =
      push - kPoleMass * kHalfPole / kTotalMass * turning * cosine;

  // Explicit Euler: positions move by the velocities from before the step.
  state.position += kCartPoleStepSeconds * state.velocity;
  state.velocity += kCartPoleStepSeconds * acceleration;
  state.angle += kCartPoleStepSeconds * state.angular_velocity;
  state.angular_velocity += kCartPoleStepSeconds * turning;
  return {.reward = 1,
          .terminated = std::abs(state.position) > kMaxPosition ||
                        std::abs(state.angle) > kMaxAngle};
}

void CartPole::Observe(const State& state, std::span<float> out) {
  out[0] = static_cast<float>(state.position);
  out[1] = static_cast<float>(state.velocity);
  out[2] = static_cast<float>(state.angle);
  out[3] = static_cast<float>(state.angular_velocity);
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
