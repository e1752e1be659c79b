#ifndef TANDEM_OBJECTIVES_SAC_LOSS_H_
#define TANDEM_OBJECTIVES_SAC_LOSS_H_

#include <optional>

#include "tandem/modules/module.h"
#include "tandem/objectives/keys.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

struct SacLossOptions {
  double gamma = 0.99;
  // By default minus the number of elements in an action, in units in which the
  // bounds of the sampler's spec are -1 and 1.
  std::optional<double> target_entropy;
  ObjectiveKeys keys;
  // Measures all log-probabilities and entropies, `target_entropy` included, as
  // if each action's bounds were -1 and 1. Learning is then independent of the
  // action's units.
  bool normalize_entropy = false;
};

// The soft actor-critic losses (Haarnoja et al., 2018) on one-step transitions,
// or on those of NStepTransitions. `q` and `target` read the action, and write
// "state_action_value", [*batch, critics]. `log_alpha` is the scalar log of the
// temperature. `batch` is left unchanged. The result has:
//
//   loss         the sum of the next three; call backward on this
//   loss_critic  the sum of the critics' mean squared errors, weighted by
//                "weight" if present. Its gradient reaches only `q`
//   loss_actor   its gradient reaches only `policy`
//   loss_alpha   its gradient reaches only `log_alpha`
//   alpha, entropy, q_mean
//   td_error     [*batch]: the critics' largest absolute TD error
//
// No other thread may use `q` during the call.
TensorDict SacLoss(TensorDictModule& policy, TensorDictModule& q,
                   TensorDictModule& target, const at::Tensor& log_alpha,
                   const TensorDict& batch, const SacLossOptions& options = {},
                   const Context& context = {});

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_SAC_LOSS_H_
