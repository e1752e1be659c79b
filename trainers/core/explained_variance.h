// 1 - Var(target - value) / Var(target): near 1 if the critic predicts its
// targets, and 0 or less if it does no better than their mean.

#ifndef TANDEM_TRAINERS_CORE_EXPLAINED_VARIANCE_H_
#define TANDEM_TRAINERS_CORE_EXPLAINED_VARIANCE_H_

#include "tandem/tensordict/tensordict.h"
#include "tandem/trainers/learners.h"

namespace tandem::internal {

// A step's terms with the sums that it is made of, which so reach the
// optimiser's metrics without a wait for a device. `mask` may be undefined.
// `share` is the step's, by which the optimiser will multiply them.
TensorDict WithValueSums(const TensorDict& terms, const at::Tensor& target,
                         const at::Tensor& error, const at::Tensor& mask,
                         double share);

// Replaces any such sums with "explained_variance", unless the targets are all
// alike.
Metrics WithExplainedVariance(Metrics metrics);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CORE_EXPLAINED_VARIANCE_H_
