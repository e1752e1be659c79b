// Views of single tensors.

#ifndef TANDEM_TENSORDICT_LAYOUT_VIEWS_H_
#define TANDEM_TENSORDICT_LAYOUT_VIEWS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace tandem::internal {

// Adds dims to the end of `side`, so that it broadcasts against `leaf` from the
// left, and puts it on that device.
at::Tensor AlignedWith(const at::Tensor& side, const at::Tensor& leaf);

// Broadcasts `side` from the left to a batch size, or throws.
at::Tensor OverBatch(const at::Tensor& side, at::IntArrayRef batch_size);

// The contiguous tensor at `offset` in a vector of bytes. Autograd does not
// take a write to one such tensor for a change of the others.
at::Tensor TensorIn(const at::Tensor& bytes, int64_t offset,
                    at::IntArrayRef shape, at::ScalarType dtype);

// An int64 CPU tensor of this size whose elements are their position along
// `dim`.
at::Tensor Coordinates(at::IntArrayRef size, int64_t dim);

// Repeats a tensor along a new dim, as a view.
at::Tensor Repeated(const at::Tensor& tensor, int64_t dim, int64_t count);

// `value` for every element of a tensor like `model`, in the memory of one.
at::Tensor ConstantLike(const at::Tensor& model, const at::Scalar& value);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_LAYOUT_VIEWS_H_
