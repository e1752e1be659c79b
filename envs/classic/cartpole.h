#ifndef TANDEM_ENVS_CLASSIC_CARTPOLE_H_
#define TANDEM_ENVS_CLASSIC_CARTPOLE_H_

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

#include "tandem/envs/plain_env.h"

namespace tandem::internal {

// "CartPole-v1", with Gymnasium's dynamics: push a cart left (0) or right (1)
// to keep its pole up.
class CartPole {
 public:
  struct State {
    double position;
    double velocity;
    double angle;
    double angular_velocity;
  };

  static constexpr int64_t kMaxEpisodeSteps = 500;

  static EnvSpecs Specs();
  static State Reset(Rng& rng);
  static Outcome Step(State& state, int64_t action, Rng& rng);
  static void Observe(const State& state, std::span<float> out);

 protected:
  static constexpr double kGravity = 9.8;
  static constexpr double kPoleMass = 0.1;
  static constexpr double kTotalMass = 1.1;
  static constexpr double kHalfPole = 0.5;
  static constexpr double kForce = 10;
  static constexpr double kStepSeconds = 0.02;
  static constexpr double kMaxPosition = 2.4;
  static constexpr double kMaxAngle = 12 * std::numbers::pi / 180;

 private:
  // While the pole is up, these few terms of the series leave less than a
  // rounding error, and are quicker than the library's functions.
  static std::pair<double, double> SineAndCosine(double x) {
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
};

// These two are inline, so that the steps of a batch overlap in the CPU.
inline Outcome CartPole::Step(State& state, int64_t action, Rng& /*rng*/) {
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
  state.position += kStepSeconds * state.velocity;
  state.velocity += kStepSeconds * acceleration;
  state.angle += kStepSeconds * state.angular_velocity;
  state.angular_velocity += kStepSeconds * turning;
  return {.reward = 1,
          .terminated = std::abs(state.position) > kMaxPosition ||
                        std::abs(state.angle) > kMaxAngle};
}

inline void CartPole::Observe(const State& state, std::span<float> out) {
  out[0] = static_cast<float>(state.position);
  out[1] = static_cast<float>(state.velocity);
  out[2] = static_cast<float>(state.angle);
  out[3] = static_cast<float>(state.angular_velocity);
}

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CLASSIC_CARTPOLE_H_
