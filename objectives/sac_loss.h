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
  // Takes all log-probabilities and entropies in those units, a given target
  // too, so that the action's own do not matter.
  bool normalize_entropy = false;
};

// The losses of soft actor-critic (Haarnoja et al., 2018) on transitions, of
// one step or from NStepTransitions. `q` and `target` read the action, and
// write "state_action_value", [*batch, critics]. `log_alpha` is the logarithm
// of the temperature, without dims. `batch` is left unchanged. The result has:
//
//   loss         the sum of the next three; what to call backward on
//   loss_critic  each critic's mean squared error, added up; by "weight", if
//                the batch has that. Its gradient reaches only `q`
//   loss_actor   its gradient reaches only `policy`
//   loss_alpha   its gradient reaches only `log_alpha`
//   alpha, entropy, q_mean
//   td_error     [*batch]: the worst critic's distance from its target
//
// No other thread may use `q` meanwhile.
TensorDict SacLoss(TensorDictModule& policy, TensorDictModule& q,
                   TensorDictModule& target, const at::Tensor& log_alpha,
                   const TensorDict& batch, const SacLossOptions& options = {},
                   const Context& context = {});

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_SAC_LOSS_H_
