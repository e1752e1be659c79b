// What an algorithm looks for in its model. Each throws ArgError if the model
// does not serve.

#ifndef TANDEM_TRAINERS_UPDATE_POLICY_CHECKS_H_
#define TANDEM_TRAINERS_UPDATE_POLICY_CHECKS_H_

#include <string_view>

#include "tandem/modules/exploration.h"
#include "tandem/trainers/algorithm.h"

namespace tandem {

// The parameters under "policy" and "value", of a policy whose actions can be
// scored and a value module that writes "state_value". The error names
// `algorithm`.
TensorDict ActorCriticParameters(const AlgorithmInputs& inputs,
                                 std::string_view algorithm);

// The first part of `policy`, which must be an Exploration of this `name`, such
// as "EpsilonGreedy". The error is `needs`.
Exploration& ExplorerOf(TensorDictModule& policy, std::string_view name,
                        std::string_view needs);

// The module, which must be there and write `output`. The error is `needs`.
TensorDictModule& ModuleThatWrites(TensorDictModule* module, const Key& output,
                                   std::string_view needs);

// Each of the environment's actions that a sampler draws must be part of the
// policy's joint distribution.
void CheckActionsAreScored(TensorDictModule& policy, const EnvSpecs& specs);

// Those of `module` that `other` lacks, for an optimiser of its own. No two
// optimisers may have one parameter.
TensorDict OwnParameters(const TensorDictModule& module,
                         const TensorDictModule& other);

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_POLICY_CHECKS_H_
