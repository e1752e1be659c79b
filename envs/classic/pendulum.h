#ifndef TANDEM_ENVS_CLASSIC_PENDULUM_H_
#define TANDEM_ENVS_CLASSIC_PENDULUM_H_

#include <cstdint>
#include <span>

#include "tandem/envs/plain_env.h"

namespace tandem::internal {

// "Pendulum-v1", with Gymnasium's dynamics: swing a pendulum up with a torque
// from -2 to 2, and hold it there. The option `g` is the gravity.
class Pendulum {
 public:
  struct State {
    double angle;  // 0 is upright.
    double angular_velocity;
  };

  static constexpr int64_t kMaxEpisodeSteps = 200;

  explicit Pendulum(const Args& args);

  static EnvSpecs Specs();
  static State Reset(Rng& rng);
  Outcome Step(State& state, std::span<const float> action, Rng& rng) const;
  static void Observe(const State& state, std::span<float> out);

 private:
  double gravity_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CLASSIC_PENDULUM_H_
