#ifndef TANDEM_OBJECTIVES_HEADS_FUSED_DQN_LOSS_H_
#define TANDEM_OBJECTIVES_HEADS_FUSED_DQN_LOSS_H_

#include "tandem/modules/module.h"
#include "tandem/objectives/dqn_loss.h"
#include "tandem/objectives/heads/fused_loss.h"

namespace tandem::internal {

// DqnLoss for one model and many batches. If the model is an Mlp, or two in a
// duel, with GreedyAction and no mask, and the kernels apply, it works the
// gradient out by hand, with the rows shared out among threads. Otherwise it
// calls DqnLoss. Not thread-safe.
class FusedDqnLoss : public FusedLoss<DqnLossOptions> {
 public:
  // Both must outlive it.
  FusedDqnLoss(TensorDictModule& q, TensorDictModule& target);
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_FUSED_DQN_LOSS_H_
