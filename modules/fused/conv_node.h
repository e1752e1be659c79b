#ifndef TANDEM_MODULES_FUSED_CONV_NODE_H_
#define TANDEM_MODULES_FUSED_CONV_NODE_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace tandem::internal {

struct Convolution {
  at::Tensor weight;  // [filters, channels, kernel, kernel]
  at::Tensor bias;
  int64_t stride = 1;
  int64_t padding = 0;
  bool relu = false;  // After it.
};

// As at::conv2d on [images, channels, height, width], which may be bytes. It
// runs in the kernels where they apply.
at::Tensor Convolve(const Convolution& layer, const at::Tensor& images);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_FUSED_CONV_NODE_H_
