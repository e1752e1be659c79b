#ifndef TANDEM_ENVS_AGENTS_SCOREBOARD_H_
#define TANDEM_ENVS_AGENTS_SCOREBOARD_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tandem/envs/agents/games.h"
#include "tandem/envs/agents/roster.h"
#include "tandem/envs/info.h"

namespace tandem::internal {

// Who plays each of some games, and what they have earned. Not thread-safe.
class Scoreboard {
 public:
  // In place of an opponent: the policies play every side.
  static constexpr int64_t kNoOpponent = -1;

  // Both must outlive it.
  Scoreboard(const Roster& roster, const Games& games);

  // The policies play `side`, and the opponent all others.
  void Begin(int64_t game, int64_t side, int64_t opponent);
  int64_t opponent(int64_t game) const { return opponents_[game]; }
  bool IsOurs(int64_t game, int agent) const {
    return opponents_[game] == kNoOpponent || side_of_[agent] == sides_[game];
  }

  // Before each step.
  void NoteTurns();
  // After it. Over a game, the results add up to the mean return of those of
  // our agents that have had a turn or a reward. One that has left earns none.
  double AddRewards(int64_t game);

  // At its end. Against an opponent it gives 1 if our side's return is the
  // highest, 0.5 if it shares that, and otherwise 0.
  float Report(int64_t game, Info info) const;

  // Its own tensors.
  const TensorDict& state() const { return state_; }

 private:
  // Over those that have taken part, and are `ours` or not.
  std::optional<double> MeanReturn(int64_t game, const std::vector<int>& agents,
                                   bool ours) const;

  const Roster& roster_;
  const Games& games_;
  std::vector<int> everyone_;
  std::vector<int64_t> side_of_;
  TensorDict state_;
  // For each game, and the last three for each of its agents.
  int64_t* sides_;
  int64_t* opponents_;
  double* means_;
  double* returns_;
  bool* took_part_;
  bool* left_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_SCOREBOARD_H_
