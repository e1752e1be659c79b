#include "tandem/objectives/heads/raw_batch.h"

#include <cstdint>

#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {

const void* RawBatch::Column(const Key& key, at::ScalarType dtype) {
  const at::Tensor tensor = batch_.Get(key, at::Tensor());
  const int64_t extra =
      tensor.defined() ? tensor.dim() - batch_.batch_dims() : -1;
  return Checked(tensor, extra == 0 || (extra == 1 && tensor.size(-1) == 1),
                 dtype);
}

const float* RawBatch::Matrix(const Key& key, at::IntArrayRef shape) {
  const at::Tensor tensor = batch_.Get(key, at::Tensor());
  return static_cast<const float*>(Checked(
      tensor,
      tensor.defined() && tensor.sizes().slice(batch_.batch_dims()) == shape,
      at::kFloat));
}

const void* RawBatch::Checked(const at::Tensor& tensor, bool has_shape,
                              at::ScalarType dtype) {
  fits_ = fits_ && has_shape && IsPlain(tensor) && !tensor.requires_grad();
  if (!fits_) return nullptr;
  return held_
      .emplace_back((tensor.scalar_type() == dtype ? tensor : tensor.to(dtype))
                        .contiguous())
      .const_data_ptr();
}

}  // namespace tandem::internal
