// What the built-in algorithms look for in a policy.

#ifndef TANDEM_TRAINERS_ALGORITHMS_POLICY_CHECKS_H_
#define TANDEM_TRAINERS_ALGORITHMS_POLICY_CHECKS_H_

#include "tandem/modules/exploration.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

// The first of its leaves that explores, or null.
Exploration* FindExplorer(TensorDictModule& policy);

// Throws ArgError if a sampler draws one of the environment's actions, and yet
// is no part of the joint distribution.
void RefuseUnscoredActions(TensorDictModule& policy, const EnvSpecs& specs);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_ALGORITHMS_POLICY_CHECKS_H_
