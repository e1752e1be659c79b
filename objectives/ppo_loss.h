#ifndef TANDEM_OBJECTIVES_PPO_LOSS_H_
#define TANDEM_OBJECTIVES_PPO_LOSS_H_

#include <limits>

#include "tandem/modules/module.h"
#include "tandem/objectives/keys.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

struct PpoLossOptions {
  double clip_epsilon = 0.2;
  // If finite, the value gains nothing by moving further than this from the
  // batch's "state_value".
  double value_clip = std::numeric_limits<double>::infinity();
  double value_coef = 0.5;
  double entropy_coef = 0;
  // To mean 0 and standard deviation 1 within the batch.
  bool normalize_advantage = true;
  ObjectiveKeys keys;
};

// The clipped PPO loss. `batch` needs the modules' inputs, "action" and
// "action_log_prob" as they were collected, and "advantage" and "value_target";
// it is left unchanged. The result has scalars:
//
//   loss            loss_objective + value_coef * loss_critic
//                   - entropy_coef * entropy; what to call backward on
//   loss_objective  minus the clipped surrogate
//   loss_critic     the mean squared error of the value
//   entropy         of the policy
//   kl_approx       from the collecting policy to this one
//   clip_fraction   the share of probability ratios beyond the clip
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
