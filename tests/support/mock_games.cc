// The environments "Shifts" and "Echo", which have several agents.

#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "tandem/envs/registry.h"

namespace tandem::test {
namespace {

// Of a game's six steps, "early" acts in 0 and 1 and then terminates, "late" in
// those from 3, and "slow" in the even ones. An agent sees 10 * its number +
// the step, and while it is there earns one more than it saw. "early" is paid
// after its end too.
class Shifts {
 public:
  static constexpr int64_t kMaxEpisodeSteps = 6;
  struct State {
    int step;
  };

  static std::vector<std::string> Agents() { return {"early", "late", "slow"}; }
  static EnvSpecs Specs(int /*agent*/) {
    return {.observation = Unbounded({1}), .action = Categorical(2)};
  }
  static State Reset(Rng& /*rng*/) { return {}; }
  static bool Acts(const State& state, int agent) {
    return agent == 2 ? state.step % 2 == 0 : IsThere(state, agent);
  }
  static void Step(State& state, const JointAction& /*moves*/,
                   std::span<Outcome> outcomes, Rng& /*rng*/) {
    for (int agent = 0; agent < 3; ++agent) {
      if (agent == 0 || IsThere(state, agent))
        outcomes[agent].reward = Seen(state, agent) + 1;
    }
    outcomes[0].terminated = state.step == 1;
    ++state.step;
  }
  static void Observe(const State& state, int agent, std::span<float> zeros) {
    zeros[0] = Seen(state, agent);
  }

 private:
  static bool IsThere(const State& state, int agent) {
    return agent == 0 ? state.step < 2 : agent == 2 || state.step >= 3;
  }
  static float Seen(const State& state, int agent) {
    return static_cast<float>(10 * agent + state.step);
  }
};

// "left" and "right" take two turns each, and the second should name the
// agent's own random bit. Both are paid on the last turn: 1 if right, and 0.5
// by chance. Their observations differ in size.
//
//   alike       they do not differ
//   continuous  an action is in [-1, 1], and best at -0.5 or 0.5
//   memory      the bit shows only on the first turn
class Echo {
 public:
  struct State {
    int step;
    std::array<int64_t, 2> bits;
    std::array<float, 2> earned;
  };

  explicit Echo(const Args& args)
      : alike_(args.Get("alike", false)),
        continuous_(args.Get("continuous", false)),
        memory_(args.Get("memory", false)) {}

  static std::vector<std::string> Agents() { return {"left", "right"}; }
  EnvSpecs Specs(int agent) const {
    return {.observation = Bounded(0, 1, {alike_ ? 3 : 3 + agent}),
            .action = continuous_ ? Bounded(-1, 1, {1}) : Categorical(2)};
  }
  static State Reset(Rng& rng) {
    return {.step = 0,
            .bits = {rng.Integer(0, 1), rng.Integer(0, 1)},
            .earned = {}};
  }
  static bool Acts(const State& state, int agent) {
    return state.step % 2 == agent;
  }
  void Step(State& state, const JointAction& moves, std::span<Outcome> outcomes,
            Rng& /*rng*/) const {
    const int mover = state.step % 2;
    const float named = continuous_ ? moves.Values(mover)[0] + 0.5F
                                    : static_cast<float>(moves.Index(mover));
    state.earned[mover] =
        1 - std::abs(named - static_cast<float>(state.bits[mover]));
    if (++state.step < 4) return;
    for (const int agent : {0, 1})
      outcomes[agent] = {.reward = state.earned[agent], .terminated = true};
  }
  void Observe(const State& state, int agent, std::span<float> zeros) const {
    const bool second = state.step >= 2;
    if (!memory_ || !second) zeros[state.bits[agent]] = 1;
    zeros[2] = second ? 1 : 0;
  }

 private:
  bool alike_;
  bool continuous_;
  bool memory_;
};

TANDEM_REGISTER_ENV("Shifts", Shifts);
TANDEM_REGISTER_ENV("Echo", Echo);

}  // namespace
}  // namespace tandem::test
