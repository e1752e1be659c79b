#ifndef TANDEM_OBJECTIVES_PPO_LOSS_H_
#define TANDEM_OBJECTIVES_PPO_LOSS_H_

#include <limits>

#include "tandem/modules/module.h"
#include "tandem/objectives/keys.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

struct PpoLossOptions {
  double clip_epsilon = 0.2;
  // If finite, the clipped value loss is used, with this range around the
  // batch's "state_value".
  double value_clip = std::numeric_limits<double>::infinity();
  double value_coef = 0.5;
  double entropy_coef = 0;
  // Standardises the advantages within the batch.
  bool normalize_advantage = true;
  ObjectiveKeys keys;
};

// The clipped PPO loss. `batch` needs the modules' inputs, "action" and
// "action_log_prob" as they were collected, and "advantage" and "value_target".
// It is left unchanged. The result has these scalars:
//
//   loss            loss_objective + value_coef * loss_critic
//                   - entropy_coef * entropy; call backward on this
//   loss_objective  the negated clipped surrogate
//   loss_critic     the mean squared error of the value
//   entropy         the policy's mean entropy
//   kl_approx       the KL divergence from the behaviour policy, estimated
//   clip_fraction   the fraction of probability ratios that were clipped
TensorDict PpoLoss(TensorDictModule& policy, TensorDictModule& value,
                   const TensorDict& batch, const PpoLossOptions& options = {},
                   const Context& context = {});

namespace internal {

// The last two, if they are defined, replace those of the options, which a
// captured step would freeze.
TensorDict PpoLossWithSchedules(
    TensorDictModule& policy, TensorDictModule& value, const TensorDict& batch,
    const PpoLossOptions& options, const Context& context,
    const at::Tensor& clip_epsilon, const at::Tensor& entropy_coef);

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_PPO_LOSS_H_
