// Operations on the batch dims of TensorDicts. A negative dim counts from the
// last batch dim.

#ifndef TANDEM_TENSORDICT_SHAPE_OPS_H_
#define TANDEM_TENSORDICT_SHAPE_OPS_H_

#include <cstdint>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Join containers that have the same keys, in whatever order, along a new batch
// dim or an existing one. The result has a device if all parts have the same.
TensorDict Stack(const std::vector<TensorDict>& parts, int64_t dim = 0);
TensorDict Cat(const std::vector<TensorDict>& parts, int64_t dim = 0);

// One dim may be -1. Gives views where the tensors' strides allow it.
TensorDict Reshape(const TensorDict& data, at::IntArrayRef batch_size);

// Gives views.
TensorDict Transpose(const TensorDict& data, int64_t dim0, int64_t dim1);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_SHAPE_OPS_H_
