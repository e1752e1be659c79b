// How the specs of an environment with several agents are laid out. Each row of
// its batch is a game, and each agent has the entries of an ordinary
// environment under agents/NAME, with the flag "acts" among its observations.

#ifndef TANDEM_ENVS_AGENTS_AGENT_SPECS_H_
#define TANDEM_ENVS_AGENTS_AGENT_SPECS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tandem/modules/module.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

inline constexpr const char* kAgents = "agents";
inline constexpr const char* kActs = "acts";
inline constexpr int64_t kMaxAgents = 1024;

inline Key OfAgent(const std::string& agent, const Key& key) {
  return Key{kAgents, agent} / key;
}

// Without a trailing number: "red" for "red_12".
std::string StemOf(const std::string& agent);

// By stem, and then by number. Empty for an ordinary environment.
std::vector<std::string> AgentsIn(const EnvSpecs& specs);

// The specs of one game, from those of each agent alone. Throws ArgError.
EnvSpecs SpecsOfGame(const std::vector<std::string>& agents,
                     const std::vector<EnvSpecs>& own);

// The inverse, for a batch of games. The result has no batch dim. Throws if the
// agent lacks an entry.
EnvSpecs SpecsOfAgent(const EnvSpecs& games, const std::string& agent);

// Follows the reset_finished of an environment that binds `steps` itself.
StepFunction ClearAgentsFlags(const EnvSpecs& games, const TensorDict& steps);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_AGENT_SPECS_H_
