// The tandem program with one more environment: CartPole with the given numbers
// of `observations` and `actions`, so that one agent trains the network of a
// game with several.

#include <cstdint>
#include <span>

#include "tandem/envs/classic/cartpole.h"
#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

class WideCartPole {
 public:
  using State = CartPole::State;

  explicit WideCartPole(const Args& args)
      : observations_(args.Get("observations", 4, {.min = 4})),
        actions_(args.Get("actions", 2, {.min = 2})) {}

  EnvSpecs Specs() const {
    return {.observation = Unbounded({observations_}),
            .action = Categorical(actions_)};
  }
  static State Reset(Rng& rng) { return CartPole::Reset(rng); }
  static Outcome Step(State& state, int64_t action, Rng& rng) {
    return CartPole::Step(state, action % 2, rng);
  }
  static void Observe(const State& state, std::span<float> zeros) {
    CartPole::Observe(state, zeros.first(4));
  }

 private:
  int observations_;
  int actions_;
};

TANDEM_REGISTER_ENV("WideCartPole", WideCartPole);

}  // namespace
}  // namespace tandem::internal
