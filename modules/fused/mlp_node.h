// Runs an Mlp outside a plan: in the kernels as one node of the autograd graph,
// or in ATen.

#ifndef TANDEM_MODULES_FUSED_MLP_NODE_H_
#define TANDEM_MODULES_FUSED_MLP_NODE_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "tandem/kernels/mlp.h"
#include "tandem/modules/fused/mlp_layers.h"

namespace tandem::internal {

// With the memory that `floats` gives for each dense parameter. Throws if
// set_data has left shapes that do not fit together.
std::vector<kernels::MlpLayer> KernelLayers(
    const MlpLayers& mlp, float* (*floats)(const at::Tensor&));
std::vector<kernels::MlpLayer> KernelLayers(const MlpLayers& mlp);

inline kernels::MlpActivation KernelActivation(const MlpLayers& mlp) {
  return {mlp.activation, mlp.activates_output};
}

// Differentiable to any order. The path depends on the switch, sizes, dtypes
// and devices, but never on timing.
at::Tensor RunMlp(const MlpLayers& mlp, const at::Tensor& input);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_FUSED_MLP_NODE_H_
