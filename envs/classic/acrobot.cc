// "Acrobot-v1", with Gymnasium's dynamics: swing the tip of two links above a
// line, with a torque of -1, 0 or 1 on the joint between them.

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kAcrobotStepSeconds = 0.2;
constexpr std::array<double, 2> kMaxSpeeds = {4 * kPi, 9 * kPi};

class Acrobot {
 public:
  // The first link's angle from hanging down, the second's from the first, and
  // their speeds.
  using State = std::array<double, 4>;

  static constexpr int64_t kMaxEpisodeSteps = 500;

  static EnvSpecs Specs() {
    const at::Tensor high = at::tensor(
        {1.0, 1.0, 1.0, 1.0, kMaxSpeeds[0], kMaxSpeeds[1]}, at::kFloat);
    return {.observation = Bounded(high.neg(), high), .action = Categorical(3)};
  }

  static State Reset(Rng& rng) {
    State state;
    for (double& value : state) value = 0.2 * rng.UniformDouble() - 0.1;
    return state;
  }

  // One step of the classical Runge-Kutta method.
  static Outcome Step(State& state, int64_t action, Rng& /*rng*/) {
    const auto torque = static_cast<double>(action - 1);
    const State a = Rates(state, torque);
    const State b = Rates(Moved(state, a, kAcrobotStepSeconds / 2), torque);
    const State c = Rates(Moved(state, b, kAcrobotStepSeconds / 2), torque);
    const State d = Rates(Moved(state, c, kAcrobotStepSeconds), torque);
    for (size_t i = 0; i < state.size(); ++i)
      state[i] += kAcrobotStepSeconds / 6 * (a[i] + 2 * (b[i] + c[i]) + d[i]);
    for (size_t i = 0; i < 2; ++i) {
      state[i] = std::remainder(state[i], 2 * kPi);
      state[i + 2] = std::clamp(state[i + 2], -kMaxSpeeds[i], kMaxSpeeds[i]);
    }
    const bool above = std::cos(state[0]) + std::cos(state[0] + state[1]) < -1;
    return {.reward = above ? 0.0F : -1.0F, .terminated = above};
  }

  static void Observe(const State& state, std::span<float> out) {
    for (size_t i = 0; i < 2; ++i) {
      out[2 * i] = static_cast<float>(std::cos(state[i]));
      out[2 * i + 1] = static_cast<float>(std::sin(state[i]));
      out[4 + i] = static_cast<float>(state[i + 2]);
    }
  }

 private:
  static State Moved(State state, const State& rates, double seconds) {
    for (size_t i = 0; i < state.size(); ++i) state[i] += seconds * rates[i];
    return state;
  }

  // Solves mass * acceleration = force, for links of unit length, mass and
  // moment of inertia, with their centres half way along.
  static State Rates(const State& state, double torque) {
    constexpr double kGravity = 9.8;
    const auto [first, second, first_speed, second_speed] = state;
    const double inner = 3.5 + std::cos(second);
    const double mixed = 1.25 + std::cos(second) / 2;
    constexpr double kOuter = 1.25;
    const double coupling = std::sin(second) / 2;
    const double sag = kGravity / 2 * std::sin(first + second);
    const double on_first =
        coupling * second_speed * (second_speed + 2 * first_speed) -
        1.5 * kGravity * std::sin(first) - sag;
    const double on_second =
        torque - coupling * first_speed * first_speed - sag;
    const double determinant = inner * kOuter - mixed * mixed;
    return {first_speed, second_speed,
            (kOuter * on_first - mixed * on_second) / determinant,
            (inner * on_second - mixed * on_first) / determinant};
  }
};

TANDEM_REGISTER_ENV("Acrobot-v1", Acrobot);

}  // namespace
}  // namespace tandem::internal
