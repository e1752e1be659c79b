#ifndef TANDEM_MODULES_PLAN_MLP_LAYERS_H_
#define TANDEM_MODULES_PLAN_MLP_LAYERS_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "tandem/kernels/activation.h"

namespace tandem::internal {

// What torch::nn's layer of that name gives.
at::Tensor Activated(kernels::Activation activation, const at::Tensor& x);
const char* NameOf(kernels::Activation activation);

struct MlpLayers {
  // Of each layer: the weight, the bias, and those of its layer norm if it has
  // one.
  std::vector<at::Tensor> parameters;
  kernels::Activation activation = kernels::Activation::kTanh;
  // Before each activation.
  bool layer_norm = false;
  bool activates_output = false;

  // From one layer's weight to the next one's.
  size_t stride() const { return layer_norm ? 4 : 2; }
  bool IsActivated(size_t weight) const {
    return activates_output || weight + stride() < parameters.size();
  }
};

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PLAN_MLP_LAYERS_H_
