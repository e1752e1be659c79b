#ifndef TANDEM_MODULES_PLAN_MLP_LAYERS_H_
#define TANDEM_MODULES_PLAN_MLP_LAYERS_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "tandem/kernels/activation.h"

namespace tandem::internal {

struct MlpLayers {
  // The weight, then the bias, of each layer.
  std::vector<at::Tensor> parameters;
  kernels::Activation activation = kernels::Activation::kTanh;

  at::Tensor Activate(const at::Tensor& x) const {
    return activation == kernels::Activation::kTanh ? x.tanh() : x.relu();
  }
};

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PLAN_MLP_LAYERS_H_
