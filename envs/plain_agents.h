// The easy way to write an environment with several agents, which act at once
// or in turn. It is as in plain_env.h, with these differences:
//
//   class Duel {
//    public:
//     struct State { int turn; };
//
//     // Agents are numbered by their place here.
//     std::vector<std::string> Agents() const;
//     tandem::EnvSpecs Specs(int agent) const;
//     State Reset(tandem::Rng& rng) const;
//     // There is an outcome for each agent, whether or not it has moved.
//     void Step(State& state, const tandem::JointAction& actions,
//               std::span<tandem::Outcome> outcomes, tandem::Rng&) const;
//     void Observe(const State&, int agent, std::span<float> zeros) const;
//
//     // Optional: who moves in the next step. Without it, all whose episodes
//     // have not ended.
//     bool Acts(const State& state, int agent) const;
//     // Optional: for one that acts, clears the categories it may not choose.
//     void Mask(const State&, int agent, std::span<bool> allowed) const;
//     // Optional: a float32 global state, for a centralised critic.
//     tandem::Spec GlobalSpec() const;
//     void ObserveGlobal(const State& state, std::span<float> zeros) const;
//   };
//
// An agent's episode begins with its first move. The game ends when nobody is
// left to move.

#ifndef TANDEM_ENVS_PLAIN_AGENTS_H_
#define TANDEM_ENVS_PLAIN_AGENTS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "tandem/envs/plain_env.h"

namespace tandem {

// The actions of all agents in one step of a game.
class JointAction {
 public:
  // Internal, as is the constructor.
  struct Move {
    bool acts;
    int64_t index;
    std::span<const float> values;
  };
  explicit JointAction(std::span<const Move> moves) : moves_(moves) {}

  // Whether the agent acts in this step. If not, its action is zero.
  bool Acts(int agent) const { return moves_[agent].acts; }
  // Index is the action of a Categorical(n) space. Values is that of a float32
  // space, clipped to its bounds.
  int64_t Index(int agent) const { return moves_[agent].index; }
  std::span<const float> Values(int agent) const {
    return moves_[agent].values;
  }

 private:
  std::span<const Move> moves_;
};

namespace internal {

// Such a class without its type. `state` points to its State.
class AnyGame {
 public:
  struct Traits {
    std::vector<std::string> agents;
    std::vector<EnvSpecs> specs;
    std::optional<Spec> global;
    bool has_turns = false;
    bool has_masks = false;
    PlainState state;
  };

  virtual ~AnyGame() = default;

  virtual void Reset(void* state, Rng& rng) const = 0;
  virtual void Step(void* state, const JointAction& moves,
                    std::span<Outcome> outcomes, Rng& rng) const = 0;
  virtual void Observe(const void* state, int agent,
                       std::span<float> zeros) const = 0;
  virtual bool Acts(const void* state, int agent) const = 0;
  virtual void Mask(const void* state, int agent,
                    std::span<bool> allowed) const = 0;
  virtual void ObserveGlobal(const void* state,
                             std::span<float> zeros) const = 0;
  virtual void Report(const void* state, Info& info) const = 0;
};

std::unique_ptr<Env> BatchOfGames(std::unique_ptr<const AnyGame> game,
                                  AnyGame::Traits traits, int64_t batch,
                                  at::Device device);

template <typename Game>
class TypedGame final : public AnyGame {
 public:
  static std::unique_ptr<Env> MakeBatch(const Args& args, int64_t batch,
                                        at::Device device) {
    auto typed = std::make_unique<const TypedGame>(args);
    const Game& game = typed->game_;
    Traits traits = {.agents = game.Agents(),
                     .specs = {},
                     .global = {},
                     .has_turns = kHasTurns,
                     .has_masks = kHasMasks,
                     .state = PlainStateOf<Game>(args)};
    for (int agent = 0; agent < std::ssize(traits.agents); ++agent)
      traits.specs.push_back(game.Specs(agent));
    if constexpr (kHasGlobal) traits.global = game.GlobalSpec();
    return BatchOfGames(std::move(typed), std::move(traits), batch, device);
  }

  explicit TypedGame(const Args& args) : game_(MakePlain<Game>(args)) {}

 private:
  using State = Game::State;
  // By name alone, so that a wrong signature does not compile.
  static constexpr bool kHasTurns = requires { &Game::Acts; };
  static constexpr bool kHasMasks = requires { &Game::Mask; };
  static constexpr bool kHasGlobal = requires { &Game::GlobalSpec; };

  static const State& Of(const void* state) {
    return *static_cast<const State*>(state);
  }

  void Reset(void* state, Rng& rng) const override {
    new (state) State(game_.Reset(rng));
  }
  void Step(void* state, const JointAction& moves, std::span<Outcome> outcomes,
            Rng& rng) const override {
    game_.Step(*static_cast<State*>(state), moves, outcomes, rng);
  }
  void Observe(const void* state, int agent,
               std::span<float> zeros) const override {
    game_.Observe(Of(state), agent, zeros);
  }
  bool Acts([[maybe_unused]] const void* state,
            [[maybe_unused]] int agent) const override {
    if constexpr (kHasTurns) return game_.Acts(Of(state), agent);
    return true;
  }
  void Mask([[maybe_unused]] const void* state, [[maybe_unused]] int agent,
            [[maybe_unused]] std::span<bool> allowed) const override {
    if constexpr (kHasMasks) game_.Mask(Of(state), agent, allowed);
  }
  void ObserveGlobal([[maybe_unused]] const void* state,
                     [[maybe_unused]] std::span<float> zeros) const override {
    if constexpr (kHasGlobal) game_.ObserveGlobal(Of(state), zeros);
  }
  void Report([[maybe_unused]] const void* state,
              [[maybe_unused]] Info& info) const override {
    if constexpr (requires { &Game::Report; }) game_.Report(Of(state), info);
  }

  const Game game_;
};

}  // namespace internal

}  // namespace tandem

#endif  // TANDEM_ENVS_PLAIN_AGENTS_H_
