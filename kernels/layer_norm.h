#ifndef TANDEM_KERNELS_LAYER_NORM_H_
#define TANDEM_KERNELS_LAYER_NORM_H_

#include <cstdint>

namespace tandem::internal::kernels {

// That of torch::nn::LayerNorm.
inline constexpr float kLayerNormEpsilon = 1e-5F;

// Layer normalisation of row-major matrices, whose rows are padded to whole
// vectors:
//
//   n = (x - mean(x)) / sqrt(var(x) + epsilon),  y = weight n + bias
struct LayerNorm {
  int64_t rows;
  int64_t width;
  int64_t padded_width;
  // Padded with zeros, as is x.
  const float* weight;
  const float* bias;
};

// `y` may be `x`. Backward needs `normalized`, which is n, and `scales`, which
// has each row's 1 / sqrt(var(x) + epsilon).
void Normalize(const LayerNorm& norm, const float* x, float* y,
               float* normalized, float* scales);

// Turns the gradient of y into that of x. With g = weight dy:
//
//   dx = scale (g - mean(g) - n mean(g n))
//
// Unless they are null, adds dy n to `weight_sum`, and dy to `bias_sum`.
void NormalizeBackward(const LayerNorm& norm, const float* normalized,
                       const float* scales, float* gradient, float* weight_sum,
                       float* bias_sum);

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_LAYER_NORM_H_
