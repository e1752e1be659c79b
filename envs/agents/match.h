#ifndef TANDEM_ENVS_AGENTS_MATCH_H_
#define TANDEM_ENVS_AGENTS_MATCH_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/envs/agents/games.h"
#include "tandem/envs/agents/group_runner.h"
#include "tandem/envs/agents/scoreboard.h"
#include "tandem/envs/env.h"

namespace tandem::internal {

// Who takes the other sides of a game.
struct Opponent {
  // Not negative.
  int64_t id = 0;
  // That a new game is against it. In the rest, the policies play each other.
  double chance = 1;
  // For each group, its policy or null. With none at all, moves are random.
  std::vector<ModulePtr> policies;
};

struct MatchOptions {
  // The first one's roster has the sides.
  std::vector<GroupRunnerOptions> groups;
  // After a restart, games take the sides in turn, and not by chance.
  bool rotate_sides = false;
  // Actions are drawn, whatever the context says.
  bool always_sample = false;
  // Gets each step of the games, which the next overwrites.
  std::function<void(const TensorDict&)> on_step;
};

// Games together with their players, as an environment that needs no action. So
// a Collector runs, saves and evaluates it like any other. Its reward adds up
// to the mean return of an agent, and at a game's end it has the "opponent" and
// the "score" that Scoreboard gives.
class Match final : public Env {
 public:
  Match(std::unique_ptr<Env> games, MatchOptions options);

  // A game whose opponent is gone goes on against the last of these.
  void SetOpponents(std::vector<Opponent> opponents);
  const GroupRunner& runner(size_t index) const { return runners_[index]; }

  // A Collector's rollout of it, with the groups' turns as in group_unroll.h.
  // They are views, and mean something only after FinishUnroll.
  TensorDict WithTurns(const TensorDict& rollout) const;
  void FinishUnroll();

  std::optional<EnvSnapshot> Save() const override;
  void Load(const EnvSnapshot& snapshot) override;

 private:
  struct Results;

  BoundEnv DoBind(const TensorDict& steps,
                  const std::vector<Key>& carried) override;
  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override;
  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override;

  void BeginGames(std::span<const bool> mask, bool is_restart,
                  const Context& context);
  void Act(Context context);
  // Through the transforms of the groups from `first` on.
  void StepFrom(size_t first, const Context& context);
  void Play(const Results& results, int64_t t, const Context& context);

  MatchOptions options_;
  Games games_;
  Scoreboard scoreboard_;
  std::deque<GroupRunner> runners_;
  std::vector<Opponent> opponents_;
  int64_t restarts_ = 0;
  bool stepped_ = false;
  // For each game, 1 + the position of its opponent.
  std::vector<int> seats_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_MATCH_H_
