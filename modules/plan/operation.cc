#include "tandem/modules/plan/operation.h"

#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/variable.h>

namespace tandem::internal::plan {

float* GradientOf(const at::Tensor& parameter) {
  if (!parameter.requires_grad()) return nullptr;
  at::Tensor& sum = parameter.mutable_grad();
  sum = sum.defined() ? sum.contiguous()
                      : at::zeros(parameter.sizes(), at::kFloat);
  return sum.data_ptr<float>();
}

bool IsHooked(const at::Tensor& parameter) {
  const auto* meta = torch::autograd::impl::get_autograd_meta(parameter);
  return meta != nullptr &&
         (!meta->hooks_.empty() || meta->post_acc_grad_hooks_ != nullptr);
}

}  // namespace tandem::internal::plan
