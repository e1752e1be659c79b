#ifndef TANDEM_MODULES_FUSED_MLP_LAYERS_H_
#define TANDEM_MODULES_FUSED_MLP_LAYERS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "tandem/kernels/activation.h"

namespace tandem::internal {

// Where BLAS takes over, since a layer's weights no longer fit the cache.
// //benchmarks:mlp measures both sides.
inline constexpr int64_t kMaxLayerWeights = int64_t{512} * 512;

// What torch::nn's layer of that name gives.
at::Tensor Activated(kernels::Activation activation, const at::Tensor& x);
// The same, in place where that is safe. Nothing else may read `x`.
at::Tensor ActivatedOwn(kernels::Activation activation, const at::Tensor& x);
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

#endif  // TANDEM_MODULES_FUSED_MLP_LAYERS_H_
