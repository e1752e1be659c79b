#include <cmath>
#include <span>

#include "tandem/envs/registry.h"

namespace {

// Turn a dial to where a needle points. The closer, the better: at best 0.
struct Dial {
  struct State {
    float needle;
  };

  static tandem::EnvSpecs Specs() {
    return {.observation = tandem::Bounded(-1, 1, {1}),
            .action = tandem::Bounded(-1, 1, {1})};
  }

  static State Reset(tandem::Rng& rng) { return {rng.Uniform(-1, 1)}; }

  static tandem::Outcome Step(State& state, std::span<const float> action,
                              tandem::Rng& /*rng*/) {
    return {.reward = -std::abs(action[0] - state.needle), .terminated = true};
  }

  static void Observe(const State& state, std::span<float> out) {
    out[0] = state.needle;
  }
};

TANDEM_REGISTER_ENV("Dial-v0", Dial);

}  // namespace
