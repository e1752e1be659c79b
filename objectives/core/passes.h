// How the objectives run a model.

#ifndef TANDEM_OBJECTIVES_CORE_PASSES_H_
#define TANDEM_OBJECTIVES_CORE_PASSES_H_

#include <memory>

#include "tandem/modules/module.h"

namespace tandem::internal {

// The module's inputs in `data`, with its outputs. Single steps go in with one
// batch dim, the only form that every torch::nn layer takes.
TensorDict Evaluated(TensorDictModule& module, const TensorDict& data,
                     const Context& context);

// Likewise for each step's "next", without gradients. A recurrent module goes
// on from the state that it has reached in `now`.
TensorDict EvaluatedNext(TensorDictModule& module, const TensorDict& rollout,
                         const TensorDict& now, const Context& context);

struct ActorCriticPass {
  // Of the batch's own actions, with the batch's shape.
  at::Tensor log_prob;
  std::unique_ptr<Distribution> distribution;
  // With what the value module writes.
  TensorDict data;
};

// The first part of a SharedActorCritic runs only once.
ActorCriticPass RunActorCritic(TensorDictModule& policy,
                               TensorDictModule& value, const TensorDict& batch,
                               const Key& action, const Context& context);

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_PASSES_H_
