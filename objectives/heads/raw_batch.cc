#include "tandem/objectives/heads/raw_batch.h"

#include <algorithm>

namespace tandem::internal {

RawBatch::RawBatch(const TensorDict& batch)
    : batch_(batch),
      rows_(batch.batch_dims() == 1 ? batch.batch_size()[0] : 0),
      fits_(rows_ > 0) {}

const float* RawBatch::Matrix(const Key& key, int64_t width) {
  const at::Tensor tensor = batch_.Get(key, at::Tensor());
  return Checked<float>(
      tensor, tensor.defined() && tensor.dim() == 2 && tensor.size(1) == width);
}

const int64_t* RawBatch::Indices(const Key& key, int64_t count) {
  const at::Tensor tensor = batch_.Get(key, at::Tensor());
  const auto* indices =
      Checked<int64_t>(tensor, tensor.defined() && tensor.dim() == 1);
  fits_ =
      fits_ && std::all_of(indices, indices + rows_, [count](int64_t index) {
        return index >= 0 && index < count;
      });
  return fits_ ? indices : nullptr;
}

}  // namespace tandem::internal
