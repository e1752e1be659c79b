#ifndef TANDEM_OBJECTIVES_HEADS_FUSED_PPO_LOSS_H_
#define TANDEM_OBJECTIVES_HEADS_FUSED_PPO_LOSS_H_

#include "tandem/modules/module.h"
#include "tandem/objectives/heads/fused_loss.h"
#include "tandem/objectives/ppo_loss.h"

namespace tandem::internal {

// PpoLoss for one model and many batches. If the model is two Mlps and a
// categorical or normal sampler, and the kernels apply, it works the gradient
// out by hand, with the work shared out among threads. Otherwise it calls
// PpoLoss. Not thread-safe.
class FusedPpoLoss : public FusedLoss<PpoLossOptions> {
 public:
  // Both must outlive it.
  FusedPpoLoss(TensorDictModule& policy, TensorDictModule& value);
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_FUSED_PPO_LOSS_H_
