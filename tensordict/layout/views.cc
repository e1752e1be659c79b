#include "tandem/tensordict/layout/views.h"

#include <ATen/ExpandUtils.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/scalar_tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tandem::internal {

at::Tensor AlignedWith(const at::Tensor& side, const at::Tensor& leaf) {
  c10::DimVector shape(side.sizes());
  shape.resize(std::max(side.dim(), leaf.dim()), 1);
  return side.to(leaf.device()).view(shape);
}

at::Tensor OverBatch(const at::Tensor& side, at::IntArrayRef batch_size) {
  c10::DimVector shape(side.sizes());
  shape.resize(std::max(shape.size(), batch_size.size()), 1);
  TORCH_CHECK(at::is_expandable_to(shape, batch_size), "a tensor of shape ",
              side.sizes(),
              " does not broadcast from the left to the batch size ",
              batch_size);
  return side.view(shape).expand(batch_size);
}

at::Tensor TensorIn(const at::Tensor& bytes, int64_t offset,
                    at::IntArrayRef shape, at::ScalarType dtype) {
  const int64_t size = c10::multiply_integers(shape) *
                       static_cast<int64_t>(c10::elementSize(dtype));
  return bytes.narrow(0, offset, size).view(dtype).view(shape).variable_data();
}

at::Tensor Coordinates(at::IntArrayRef size, int64_t dim) {
  std::vector<int64_t> line(size.size(), 1);
  line[dim] = size[dim];
  return at::arange(size[dim], at::kLong).view(line).expand(size);
}

at::Tensor Repeated(const at::Tensor& tensor, int64_t dim, int64_t count) {
  c10::DimVector size(tensor.sizes());
  size.insert(size.begin() + dim, count);
  return tensor.unsqueeze(dim).expand(size);
}

at::Tensor ConstantLike(const at::Tensor& model, const at::Scalar& value) {
  return at::scalar_tensor(value, model.options()).expand(model.sizes());
}

}  // namespace tandem::internal
