// "MountainCar-v0" and "MountainCarContinuous-v0", with Gymnasium's dynamics:
// rock a weak car out of a valley. The option `goal_velocity` is the least
// speed at which it must arrive.

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

constexpr double kLeftWall = -1.2;
constexpr double kRightEnd = 0.6;
constexpr double kMaxSpeed = 0.07;

class Valley {
 public:
  struct State {
    double position;
    double velocity;
  };

  explicit Valley(const Args& args)
      : goal_velocity_(args.Get("goal_velocity", 0.0)) {}

  static State Reset(Rng& rng) {
    return {.position = 0.2 * rng.UniformDouble() - 0.6, .velocity = 0};
  }

  static void Observe(const State& state, std::span<float> out) {
    out[0] = static_cast<float>(state.position);
    out[1] = static_cast<float>(state.velocity);
  }

 protected:
  static Spec Observation() {
    return Bounded(at::tensor({kLeftWall, -kMaxSpeed}, at::kFloat),
                   at::tensor({kRightEnd, kMaxSpeed}, at::kFloat));
  }

  // Returns whether the car has arrived.
  bool Drive(State& state, double push, double goal) const {
    state.velocity = std::clamp(
        state.velocity + push - 0.0025 * std::cos(3 * state.position),
        -kMaxSpeed, kMaxSpeed);
    state.position =
        std::clamp(state.position + state.velocity, kLeftWall, kRightEnd);
    if (state.position == kLeftWall)
      state.velocity = std::max(state.velocity, 0.0);
    return state.position >= goal && state.velocity >= goal_velocity_;
  }

 private:
  double goal_velocity_;
};

class MountainCar : public Valley {
 public:
  using Valley::Valley;

  static constexpr int64_t kMaxEpisodeSteps = 200;

  static EnvSpecs Specs() {
    return {.observation = Observation(), .action = Categorical(3)};
  }

  Outcome Step(State& state, int64_t action, Rng& /*rng*/) const {
    return {.reward = -1,
            .terminated =
                Drive(state, 0.001 * static_cast<double>(action - 1), 0.5)};
  }
};

class ContinuousMountainCar : public Valley {
 public:
  using Valley::Valley;

  static constexpr int64_t kMaxEpisodeSteps = 999;

  static EnvSpecs Specs() {
    return {.observation = Observation(), .action = Bounded(-1, 1, {1})};
  }

  Outcome Step(State& state, std::span<const float> action,
               Rng& /*rng*/) const {
    const bool arrived = Drive(state, 0.0015 * action[0], 0.45);
    return {.reward = (arrived ? 100.0F : 0.0F) - 0.1F * action[0] * action[0],
            .terminated = arrived};
  }
};

TANDEM_REGISTER_ENV("MountainCar-v0", MountainCar);
TANDEM_REGISTER_ENV("MountainCarContinuous-v0", ContinuousMountainCar);

}  // namespace
}  // namespace tandem::internal
