// Where an unroll of games, [games, steps], holds each group's transitions:
// under groups/NAME and next/groups/NAME, with one more dim for its agents.

#ifndef TANDEM_ENVS_AGENTS_GROUP_UNROLL_H_
#define TANDEM_ENVS_AGENTS_GROUP_UNROLL_H_

#include <string>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

inline constexpr const char* kGroups = "groups";

// For a key of an ordinary rollout.
Key InUnroll(const std::string& group, const Key& key);

// Adds views of `turns`, which are [steps, games * agents].
void AddToUnroll(const std::string& group, const TensorDict& turns,
                 TensorDict& unroll);

// An ordinary rollout, [games * agents, steps].
TensorDict RolloutOfGroup(const std::string& group, const TensorDict& unroll);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_GROUP_UNROLL_H_
