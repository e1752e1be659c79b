// An environment of your own, linked into the `tandem` program:
//
//   ./bazelw run //examples:custom_env -- train examples/custom_env.yaml

#include <algorithm>
#include <cstdint>
#include <span>

#include "tandem/envs/registry.h"

namespace {

// Walk left (0) or right (1) until the far end. Every step costs 1.
class Corridor {
 public:
  struct State {
    float position;
  };

  static constexpr int64_t kMaxEpisodeSteps = 100;

  explicit Corridor(const tandem::Args& args)
      : length_(args.Get("length", 10.0F, {.min = 2})) {}

  tandem::EnvSpecs Specs() const {
    return {.observation = tandem::Bounded(0, length_, {1}),
            .action = tandem::Categorical(2)};
  }

  static State Reset(tandem::Rng& rng) { return {rng.Uniform(0, 2)}; }

  tandem::Outcome Step(State& state, int64_t action,
                       tandem::Rng& /*rng*/) const {
    const float stride = action == 1 ? 1.0F : -1.0F;
    state.position = std::clamp(state.position + stride, 0.0F, length_);
    return {.reward = -1, .terminated = state.position == length_};
  }

  static void Observe(const State& state, std::span<float> out) {
    out[0] = state.position;
  }

 private:
  float length_;
};

TANDEM_REGISTER_ENV("Corridor-v0", Corridor);

}  // namespace
