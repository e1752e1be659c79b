#ifndef TANDEM_OBJECTIVES_DQN_LOSS_H_
#define TANDEM_OBJECTIVES_DQN_LOSS_H_

#include <optional>

#include "tandem/modules/module.h"
#include "tandem/objectives/keys.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

struct DqnLossOptions {
  double gamma = 0.99;
  // The next action is chosen by `q`, and only valued by `target` (van Hasselt
  // et al., 2016).
  bool double_q = true;
  // Huber's loss with a threshold of 1, or else the squared error.
  bool huber = true;
  // The modules' action mask, if they have one. Under "next" it may allow
  // nothing, as at an episode's end, and then counts as allowing all.
  std::optional<Key> mask;
  ObjectiveKeys keys;
};

// The loss of deep Q-learning on transitions, of one step or from
// NStepTransitions. Both modules write "action_value" and the best "action", as
// one that ends with GreedyAction does. `batch` is left unchanged. The result
// has:
//
//   loss      what to call backward on; by "weight", if the batch has that
//   q_mean    the mean value of the actions taken
//   td_error  [*batch]: how far each is from its target, as a priority
TensorDict DqnLoss(TensorDictModule& q, TensorDictModule& target,
                   const TensorDict& batch, const DqnLossOptions& options = {},
                   const Context& context = {});

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_DQN_LOSS_H_
