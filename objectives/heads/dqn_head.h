#ifndef TANDEM_OBJECTIVES_HEADS_DQN_HEAD_H_
#define TANDEM_OBJECTIVES_HEADS_DQN_HEAD_H_

#include <memory>
#include <optional>
#include <vector>

#include "tandem/modules/plan/executor.h"
#include "tandem/objectives/dqn_loss.h"
#include "tandem/objectives/heads/head.h"

namespace tandem::internal {

// DqnLoss. With e = the value of the action taken - its TD target, each row
// adds its weight times:
//
//   e^2             d value = 2 e
//   or Huber's(e)   d value = clamp(e, -1, 1)
class DqnHead final : public Head<DqnLossOptions> {
 public:
  // The modules must outlive it.
  DqnHead(TensorDictModule& q, TensorDictModule& target)
      : q_{q}, target_{target} {}

 private:
  struct Network {
    TensorDictModule& module;
    std::unique_ptr<plan::Executor> executor;
    plan::Slot values = 0;
    plan::Slot best = 0;
  };

  std::vector<GeneralPath> Lower(const TensorDict& example,
                                 const DqnLossOptions& options,
                                 const Context& context) override;
  std::optional<TensorDict> Run(const TensorDict& batch,
                                const DqnLossOptions& options,
                                const Context& context, double weight) override;
  TensorDict Reference(const TensorDict& batch, const DqnLossOptions& options,
                       const Context& context) override;

  Network q_;
  Network target_;
  // For `q_` on the successors.
  std::unique_ptr<plan::Feed> next_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_DQN_HEAD_H_
