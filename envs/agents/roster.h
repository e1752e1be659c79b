#ifndef TANDEM_ENVS_AGENTS_ROSTER_H_
#define TANDEM_ENVS_AGENTS_ROSTER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

struct AgentSet {
  // Letters, digits, "_" and "-".
  std::string name;
  // Positions in Roster::agents, in rising order.
  std::vector<int> agents;
  // For a group: training leaves it as it is.
  bool frozen = false;
};

// What a config's section "agents" makes of an environment's agents. Each is in
// one group, whose agents share a policy, and on one side.
struct Roster {
  // What a critic sees beside its agent's observation.
  enum class Critic : uint8_t { kOwn, kState, kObservations };

  // Throws ArgError.
  static Roster Read(const Args& section, const EnvSpecs& games);

  std::vector<std::string> agents;
  std::vector<AgentSet> groups;
  std::vector<AgentSet> sides;
  Critic critic = Critic::kOwn;
};

// Throws ArgError unless there are at least two. `use` is what needs them.
void CheckHasSides(const Roster& roster, const char* use);

// The observations that only a critic reads. A group has them under the same
// keys as the games.
std::vector<Key> CentralKeys(const Roster& roster, const EnvSpecs& games);

// Of an ordinary environment on the CPU, with a row for each of the group's
// agents in each game. A game's rows lie together.
EnvSpecs SpecsOfGroup(const Roster& roster, const AgentSet& group,
                      const EnvSpecs& games);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_ROSTER_H_
