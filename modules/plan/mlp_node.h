// Runs an Mlp outside a plan: in the kernels as one node of the autograd graph,
// or in ATen.

#ifndef TANDEM_MODULES_PLAN_MLP_NODE_H_
#define TANDEM_MODULES_PLAN_MLP_NODE_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "tandem/kernels/mlp.h"
#include "tandem/modules/plan/mlp_layers.h"

namespace tandem::internal {

// Where BLAS takes over, since a layer's weights no longer fit the cache.
// //benchmarks:mlp measures both sides.
inline constexpr int64_t kMaxLayerWeights = int64_t{512} * 512;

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

#endif  // TANDEM_MODULES_PLAN_MLP_NODE_H_
