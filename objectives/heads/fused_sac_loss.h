#ifndef TANDEM_OBJECTIVES_HEADS_FUSED_SAC_LOSS_H_
#define TANDEM_OBJECTIVES_HEADS_FUSED_SAC_LOSS_H_

#include "tandem/modules/module.h"
#include "tandem/objectives/heads/fused_loss.h"
#include "tandem/objectives/sac_loss.h"

namespace tandem::internal {

// SacLoss for one model and many batches. If the model is three Mlps, joined as
// in "soft_actor_critic", and the kernels apply, it works the gradient out by
// hand, with the rows shared out among threads. Otherwise it calls SacLoss.
// Both draw the same numbers. Not thread-safe.
class FusedSacLoss : public FusedLoss<SacLossOptions> {
 public:
  // The modules must outlive it, and keep their specs.
  FusedSacLoss(TensorDictModule& policy, TensorDictModule& q,
               TensorDictModule& target, const at::Tensor& log_alpha);
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_FUSED_SAC_LOSS_H_
