// How the objectives run a model.

#ifndef TANDEM_OBJECTIVES_CORE_RUN_MODEL_H_
#define TANDEM_OBJECTIVES_CORE_RUN_MODEL_H_

#include <memory>
#include <optional>
#include <vector>

#include "tandem/modules/module.h"

namespace tandem::internal {

// The module's inputs in `data`, with its outputs. Single steps go in with one
// batch dim, the only form that every torch::nn layer takes.
TensorDict Evaluated(TensorDictModule& module, const TensorDict& data,
                     const Context& context);

// Likewise, with gradients that flow to the inputs, and not to the module's
// parameters.
TensorDict EvaluatedFrozen(TensorDictModule& module, const TensorDict& data,
                           const Context& context);

// The keys that Evaluated passes on.
std::vector<Key> InputsOf(const TensorDictModule& module);

// The batch's "next", in which a mask that allows nothing allows all.
TensorDict SuccessorsOf(const TensorDict& batch,
                        const std::optional<Key>& mask);

struct ActorCriticOutputs {
  // Of the batch's own actions, with the batch's shape.
  at::Tensor log_prob;
  // One for each sampler.
  std::vector<std::unique_ptr<Distribution>> distributions;
  // With what the value module writes.
  TensorDict data;
};

// The first part of a SharedActorCritic runs only once.
ActorCriticOutputs RunActorCritic(TensorDictModule& policy,
                                  TensorDictModule& value,
                                  const TensorDict& batch, const Key& action,
                                  const Context& context);

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_RUN_MODEL_H_
