#include <cstdint>
#include <span>

#include "tandem/envs/registry.h"

namespace {

// Light shines under one of three doors. Opening another costs 1.
struct Doors {
  struct State {
    int64_t lit;
  };

  static tandem::EnvSpecs Specs() {
    return {.observation = tandem::Bounded(0, 1, {3}),
            .action = tandem::Categorical(3)};
  }

  static State Reset(tandem::Rng& rng) { return {rng.Bits32() % 3}; }

  static tandem::Outcome Step(State& state, int64_t door,
                              tandem::Rng& /*rng*/) {
    return {.reward = door == state.lit ? 0.0F : -1.0F, .terminated = true};
  }

  static void Observe(const State& state, std::span<float> out) {
    out[state.lit] = 1;
  }
};

TANDEM_REGISTER_ENV("Doors-v0", Doors);

}  // namespace
