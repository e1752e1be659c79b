#ifndef TANDEM_ENVS_AGENTS_GAMES_H_
#define TANDEM_ENVS_AGENTS_GAMES_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tandem/envs/agents/stepped_env.h"
#include "tandem/envs/plain_env.h"

namespace tandem::internal {

// An environment with several agents, and quick access to what happens to each
// in each game. Agents are numbered as in the list given. Not thread-safe.
class Games {
 public:
  // The environment may be on any device.
  Games(std::unique_ptr<Env> env, const std::vector<std::string>& agents);

  SteppedEnv& steps() { return steps_; }
  const SteppedEnv& steps() const { return steps_; }
  const EnvSpecs& specs() const { return steps_.env().specs(); }
  int64_t count() const { return steps_.env().batch(); }

  // In the coming step.
  bool Acts(int64_t game, int agent) const { return agents_[agent].acts[game]; }

  // These are of the last step. The end of a game is that of all its agents.
  bool HasEnded(int64_t game) const {
    return terminated_[game] || truncated_[game];
  }
  Outcome GameOutcome(int64_t game) const {
    return {.terminated = terminated_[game], .truncated = truncated_[game]};
  }
  Outcome AgentOutcome(int64_t game, int agent) const {
    const Columns& own = agents_[agent];
    const bool itself = own.terminated[game] || own.truncated[game];
    return {.reward = own.reward[game],
            .terminated = (itself ? own.terminated : terminated_)[game],
            .truncated = (itself ? own.truncated : truncated_)[game]};
  }
  // Makes the last step the game's last, as a time limit would.
  void Truncate(int64_t game);

 private:
  struct Columns {
    const bool* acts;
    const float* reward;
    const bool* terminated;
    const bool* truncated;
  };

  SteppedEnv steps_;
  std::vector<Columns> agents_;
  const bool* terminated_;
  bool* truncated_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_GAMES_H_
