// Entries that have one number for each element of a batch.

#ifndef TANDEM_OBJECTIVES_CORE_PER_ROW_H_
#define TANDEM_OBJECTIVES_CORE_PER_ROW_H_

#include "tandem/objectives/keys.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// With the batch's shape. Broadcasting [N] against [N, 1] would give a wrong
// result and no error, so any shape but those two is refused.
at::Tensor OnePerRow(const TensorDict& data, const Key& key);

// The same on `device`, contiguous, and without a gradient.
at::Tensor Column(const TensorDict& data, const Key& key, at::ScalarType dtype,
                  at::Device device);

// The reward plus the discounted `future`, which a terminated step has none of.
at::Tensor Bootstrapped(const TensorDict& batch, const at::Tensor& future,
                        double gamma, const ObjectiveKeys& keys);

// Times the batch's importance weights, if it has any.
at::Tensor Weighted(const at::Tensor& losses, const TensorDict& batch,
                    const ObjectiveKeys& keys);

// The mean of a number for each row, without any padding. With no other row it
// is 0.
at::Tensor MeanOfSteps(const at::Tensor& values, const TensorDict& batch);

// Zeros in the place of any padding.
at::Tensor ZeroPadding(const at::Tensor& values, const TensorDict& batch);

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_PER_ROW_H_
