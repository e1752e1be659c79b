#ifndef TANDEM_OBJECTIVES_HEADS_IMPALA_HEAD_H_
#define TANDEM_OBJECTIVES_HEADS_IMPALA_HEAD_H_

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/modules/plan/executor.h"
#include "tandem/objectives/core/value_pass.h"
#include "tandem/objectives/heads/head.h"
#include "tandem/objectives/impala_loss.h"

namespace tandem::internal {

// ImpalaLoss. V-trace needs all values first, so the batch goes forward whole.
// With its advantage A and its target, each row adds to the loss:
//
//   -A log_prob - entropy_coef entropy + value_coef (value - target)^2
//
// So d log_prob = -A, and d value = 2 value_coef (value - target).
//
// Its terms are those of ImpalaLossWithTargets.
class ImpalaHead final : public Head<ImpalaLossOptions> {
 public:
  // The modules must outlive it.
  ImpalaHead(TensorDictModule& policy, TensorDictModule& value)
      : policy_(policy), value_(value) {}

 private:
  std::vector<GeneralPath> Lower(const TensorDict& example,
                                 const ImpalaLossOptions& options,
                                 const Context& context) override;
  std::optional<TensorDict> Run(const TensorDict& batch,
                                const ImpalaLossOptions& options,
                                const Context& context, double weight) override;
  TensorDict Reference(const TensorDict& batch,
                       const ImpalaLossOptions& options,
                       const Context& context) override;

  TensorDictModule& policy_;
  TensorDictModule& value_;

  std::unique_ptr<plan::Executor> executor_;
  std::unique_ptr<ValuePass> successors_;
  plan::Slot log_prob_ = 0;
  plan::Slot entropy_ = 0;
  // The value, and then the recurrent states that the model reaches.
  std::vector<std::pair<Key, plan::Slot>> outputs_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_IMPALA_HEAD_H_
