// Views without libtorch's dispatcher, which takes several times as long as
// they do. They are for tensors that AllowsDirectAccess.

#ifndef TANDEM_TENSORDICT_LAYOUT_DIRECT_ACCESS_H_
#define TANDEM_TENSORDICT_LAYOUT_DIRECT_ACCESS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace tandem::internal {

bool AllowsDirectAccess(const at::Tensor& tensor);

// As as_strided, which autograd also tracks as a view. The geometry is not
// checked.
at::Tensor DirectView(const at::Tensor& base, at::IntArrayRef sizes,
                      at::IntArrayRef strides, int64_t offset);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_LAYOUT_DIRECT_ACCESS_H_
