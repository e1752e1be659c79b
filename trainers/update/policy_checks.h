// Checks that a model suits an algorithm. Each throws ArgError if it does not.

#ifndef TANDEM_TRAINERS_UPDATE_POLICY_CHECKS_H_
#define TANDEM_TRAINERS_UPDATE_POLICY_CHECKS_H_

#include <string_view>

#include "tandem/modules/exploration.h"
#include "tandem/trainers/algorithm.h"

namespace tandem {

// Returns the parameters under "policy" and "value". The policy must give
// log-probabilities of its actions, and the value module must write
// "state_value". The error names `algorithm`.
TensorDict ActorCriticParameters(const AlgorithmInputs& inputs,
                                 std::string_view algorithm);

// Returns `policy`, or the first module of a Sequential, which must be an
// Exploration with this `name`, such as "EpsilonGreedy". `needs` is the error
// message.
Exploration& RequireExploration(TensorDictModule& policy, std::string_view name,
                                std::string_view needs);

// Returns `module`, which must not be null and must write `output`. `needs` is
// the error message.
TensorDictModule& RequireOutput(TensorDictModule* module, const Key& output,
                                std::string_view needs);

// Checks that every sampled action of the environment is part of the policy's
// joint distribution.
void RequireLogProbs(TensorDictModule& policy, const EnvSpecs& specs);

// The parameters of `module` that `other` does not share. Use it to give each
// its own Optimizer, since no parameter may be in two.
TensorDict UnsharedParameters(const TensorDictModule& module,
                              const TensorDictModule& other);

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_POLICY_CHECKS_H_
