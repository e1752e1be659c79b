#ifndef TANDEM_OBJECTIVES_IMPALA_LOSS_H_
#define TANDEM_OBJECTIVES_IMPALA_LOSS_H_

#include "tandem/modules/module.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

struct ImpalaLossOptions {
  // This also holds the keys.
  VTraceOptions vtrace;
  double value_coef = 0.5;
  double entropy_coef = 0.01;
};

// The IMPALA loss: a policy gradient and a value loss with V-trace targets,
// from one forward pass. `rollout` is as for VTrace, and is left unchanged. The
// result has the scalars of PpoLoss, except clip_fraction; loss_objective is
// -mean(log_prob * advantage).
TensorDict ImpalaLoss(TensorDictModule& policy, TensorDictModule& value,
                      const TensorDict& rollout,
                      const ImpalaLossOptions& options = {},
                      const Context& context = kThroughTime);

namespace internal {

// With "value_target" and "value_error" for each step as well. `entropy_coef`
// is as for PpoLossWithSchedules.
TensorDict ImpalaLossWithTargets(TensorDictModule& policy,
                                 TensorDictModule& value,
                                 const TensorDict& rollout,
                                 const ImpalaLossOptions& options,
                                 const Context& context,
                                 const at::Tensor& entropy_coef);

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_IMPALA_LOSS_H_
