#ifndef TANDEM_OBJECTIVES_FUSED_DQN_LOSS_H_
#define TANDEM_OBJECTIVES_FUSED_DQN_LOSS_H_

#include <memory>

#include "tandem/modules/module.h"
#include "tandem/objectives/dqn_loss.h"
#include "tandem/objectives/loss_pass.h"

namespace tandem::internal {

// DqnLoss for one model and many batches. If the model is an Mlp, or two in a
// duel, with GreedyAction and no mask, and the kernels apply, it works the
// gradient out by hand, with the rows shared out among threads. Otherwise it
// calls DqnLoss. Not thread-safe.
class FusedDqnLoss {
 public:
  // Both must outlive it.
  FusedDqnLoss(TensorDictModule& q, TensorDictModule& target);
  ~FusedDqnLoss();

  LossPass operator()(const TensorDict& batch, const DqnLossOptions& options,
                      const Context& context);

 private:
  class ByHand;

  TensorDictModule& q_;
  TensorDictModule& target_;
  std::unique_ptr<ByHand> by_hand_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_FUSED_DQN_LOSS_H_
