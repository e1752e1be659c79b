// The two commonest ways of indexing, without libtorch's dispatcher, which
// takes several times as long as they do. Each is for tensors that
// AllowsDirectAccess.

#ifndef TANDEM_TENSORDICT_DIRECT_ACCESS_H_
#define TANDEM_TENSORDICT_DIRECT_ACCESS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

namespace tandem::internal {

bool AllowsDirectAccess(const at::Tensor& tensor);

// As as_strided, which autograd also tracks as a view. The geometry is not
// checked.
at::Tensor DirectView(const at::Tensor& base, at::IntArrayRef sizes,
                      at::IntArrayRef strides, int64_t offset);

// As index_select along dim 0, for a contiguous tensor. `rows` are not checked.
at::Tensor DirectRows(const at::Tensor& tensor, std::span<const int64_t> rows);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_DIRECT_ACCESS_H_
