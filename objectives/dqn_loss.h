#ifndef TANDEM_OBJECTIVES_DQN_LOSS_H_
#define TANDEM_OBJECTIVES_DQN_LOSS_H_

#include <optional>

#include "tandem/modules/module.h"
#include "tandem/objectives/keys.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

struct DqnLossOptions {
  double gamma = 0.99;
  // Double Q-learning (van Hasselt et al., 2016): `q` chooses the next action,
  // and `target` evaluates it.
  bool double_q = true;
  // Huber's loss with a threshold of 1, or else the squared error.
  bool huber = true;
  // The modules' action mask, if they have one. Under "next" it may allow
  // nothing, as at an episode's end, and then counts as allowing all.
  std::optional<Key> mask;
  ObjectiveKeys keys;
};

// The DQN loss on one-step transitions, or on those of NStepTransitions. Both
// modules write "action_value" and the greedy "action", as one that ends with
// GreedyAction does. `batch` is left unchanged. The result has:
//
//   loss      call backward on this; weighted by "weight", if present
//   q_mean    the mean Q-value of the actions taken
//   td_error  [*batch]: the absolute TD errors, for priorities
TensorDict DqnLoss(TensorDictModule& q, TensorDictModule& target,
                   const TensorDict& batch, const DqnLossOptions& options = {},
                   const Context& context = {});

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_DQN_LOSS_H_
