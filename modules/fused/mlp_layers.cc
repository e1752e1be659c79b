#include "tandem/modules/fused/mlp_layers.h"

#include <ATen/ops/elu.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include <array>

namespace tandem::internal {

at::Tensor Activated(kernels::Activation activation, const at::Tensor& x) {
  using enum kernels::Activation;
  if (activation == kTanh) return x.tanh();
  if (activation == kRelu) return x.relu();
  if (activation == kElu) return at::elu(x);
  return activation == kSilu ? at::silu(x) : at::gelu(x);
}

at::Tensor ActivatedOwn(kernels::Activation activation, const at::Tensor& x) {
  return activation == kernels::Activation::kRelu && !x.is_view()
             ? x.relu_()
             : Activated(activation, x);
}

const char* NameOf(kernels::Activation activation) {
  constexpr std::array kNames = {"tanh", "relu", "elu", "silu", "gelu"};
  return kNames.at(static_cast<size_t>(activation));
}

}  // namespace tandem::internal
