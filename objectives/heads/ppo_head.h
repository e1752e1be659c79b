#ifndef TANDEM_OBJECTIVES_HEADS_PPO_HEAD_H_
#define TANDEM_OBJECTIVES_HEADS_PPO_HEAD_H_

#include <memory>
#include <optional>
#include <vector>

#include "tandem/modules/plan/executor.h"
#include "tandem/objectives/heads/head.h"
#include "tandem/objectives/heads/scores.h"
#include "tandem/objectives/ppo_loss.h"

namespace tandem::internal {

// PpoLoss, for advantages that need no normalising. With the ratio r =
// exp(log_prob - the batch's), its clip c, and the advantage A, each row adds
// to the loss:
//
//   -min(r A, c A)         d log_prob = -r A, or 0 where c A is the lesser
//   -entropy_coef entropy
//   value_coef e^2         d value = 2 value_coef e for e = value - target,
//                          or 0 where the clipped value's error is the greater
class PpoHead final : public Head<PpoLossOptions> {
 public:
  // The modules must outlive it.
  PpoHead(TensorDictModule& policy, TensorDictModule& value)
      : policy_(policy), value_(value) {}

 private:
  struct Network {
    std::unique_ptr<plan::Executor> executor;
    std::optional<JointScore> score;
    std::optional<plan::Slot> value;
  };

  std::vector<GeneralPath> Lower(const TensorDict& example,
                                 const PpoLossOptions& options,
                                 const Context& context) override;
  std::optional<TensorDict> Run(const TensorDict& batch,
                                const PpoLossOptions& options,
                                const Context& context, double weight) override;
  TensorDict Reference(const TensorDict& batch, const PpoLossOptions& options,
                       const Context& context) override;

  TensorDictModule& policy_;
  TensorDictModule& value_;

  // One for both modules if they share a part, and otherwise one for each.
  std::vector<Network> networks_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_PPO_HEAD_H_
