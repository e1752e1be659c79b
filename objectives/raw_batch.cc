#include "tandem/objectives/raw_batch.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/zeros.h>

#include <initializer_list>
#include <utility>

#include "tandem/kernels/arrays.h"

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

at::Tensor NewFloats(at::IntArrayRef shape) {
  return at::Tensor(at::detail::empty_cpu(shape, at::kFloat));
}

TensorDict ScalarTerms(
    std::initializer_list<std::pair<const char*, double>> terms) {
  TensorDict all;
  for (const auto& [name, value] : terms) {
    const at::Tensor scalar = NewFloats({});
    *scalar.data_ptr<float>() = static_cast<float>(value);
    all.Set(name, scalar);
  }
  return all;
}

void AddGradient(const at::Tensor& parameter, const float* gradient,
                 double weight) {
  if (!parameter.requires_grad()) return;
  at::Tensor& sum = parameter.mutable_grad();
  sum = sum.defined() ? sum.contiguous()
                      : at::zeros(parameter.sizes(), at::kFloat);
  kernels::AddScaled(static_cast<float>(weight), gradient,
                     {sum.data_ptr<float>(), static_cast<size_t>(sum.numel())});
}

}  // namespace tandem::internal
