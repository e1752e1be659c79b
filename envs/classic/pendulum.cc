#include "tandem/envs/classic/pendulum.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

constexpr double kMaxAngularSpeed = 8;
constexpr double kMaxTorque = 2;
constexpr double kPendulumStepSeconds = 0.05;

}  // namespace

Pendulum::Pendulum(const Args& args)
    : gravity_(args.Get("g", 10.0, {.min = -1e6, .max = 1e6})) {}

EnvSpecs Pendulum::Specs() {
  const at::Tensor high = at::tensor({1.0, 1.0, kMaxAngularSpeed}, at::kFloat);
  return {.observation = Bounded(high.neg(), high),
          .action = Bounded(-kMaxTorque, kMaxTorque, {1})};
}

Pendulum::State Pendulum::Reset(Rng& rng) {
  const auto draw = [&] { return 2 * rng.UniformDouble() - 1; };
  return {.angle = std::numbers::pi * draw(), .angular_velocity = draw()};
}

Outcome Pendulum::Step(State& state, std::span<const float> action,
                       Rng& /*rng*/) const {
  const double torque = action[0];
  const double lean = std::remainder(state.angle, 2 * std::numbers::pi);
  const double cost = lean * lean +
                      0.1 * state.angular_velocity * state.angular_velocity +
                      0.001 * torque * torque;

  // A uniform rod of unit mass and length, whose angle moves by the velocity
  // from after the step.
  const double turning = 1.5 * gravity_ * std::sin(state.angle) + 3 * torque;
  state.angular_velocity =
      std::clamp(state.angular_velocity + kPendulumStepSeconds * turning,
                 -kMaxAngularSpeed, kMaxAngularSpeed);
  state.angle += kPendulumStepSeconds * state.angular_velocity;
  return {.reward = static_cast<float>(-cost)};
}

void Pendulum::Observe(const State& state, std::span<float> out) {
  out[0] = static_cast<float>(std::cos(state.angle));
  out[1] = static_cast<float>(std::sin(state.angle));
  out[2] = static_cast<float>(state.angular_velocity);
}

TANDEM_REGISTER_ENV("Pendulum-v1", Pendulum);

}  // namespace tandem::internal
