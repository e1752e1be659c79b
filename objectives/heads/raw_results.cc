#include "tandem/objectives/heads/raw_results.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/variable.h>

#include <initializer_list>
#include <utility>

#include "tandem/kernels/arrays.h"

namespace tandem::internal {

at::Tensor NewFloats(at::IntArrayRef shape) {
  return at::detail::empty_cpu(shape, at::kFloat);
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

bool IsHooked(const at::Tensor& parameter) {
  const auto* meta = torch::autograd::impl::get_autograd_meta(parameter);
  return meta != nullptr &&
         (!meta->hooks_.empty() || meta->post_acc_grad_hooks_ != nullptr);
}

}  // namespace tandem::internal
