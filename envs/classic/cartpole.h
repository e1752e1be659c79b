#ifndef TANDEM_ENVS_CLASSIC_CARTPOLE_H_
#define TANDEM_ENVS_CLASSIC_CARTPOLE_H_

#include <cstdint>
#include <span>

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
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CLASSIC_CARTPOLE_H_
