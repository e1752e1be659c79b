#include "tandem/kernels/layer_norm.h"

#include <array>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/layer_norm.cc"
#include "hwy/foreach_target.h"
// These must follow that.
#include "hwy/highway.h"
#include "tandem/kernels/vector_math.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

// Each row's sums wait for one another, so several rows go together.
constexpr int kTogether = 4;

template <int kRows>
using Vectors = std::array<Vector, kRows>;

template <int kRows>
HWY_INLINE Vectors<kRows> Zeros() {
  Vectors<kRows> zeros;
  zeros.fill(All(0));
  return zeros;
}

template <int kRows>
HWY_INLINE void Average(Vectors<kRows>& sums, int64_t width) {
  const Vector share = All(1 / static_cast<float>(width));
#pragma GCC unroll 4
  for (int r = 0; r < kRows; ++r)
    sums[r] = hn::Mul(hn::SumOfLanes(Tag(), sums[r]), share);
}

template <int kRows>
HWY_INLINE void ForwardRows(const LayerNorm norm, const float* x, float* y,
                            float* normalized, float* scales) {
  const int64_t stride = norm.padded_width;
  Vectors<kRows> mean = Zeros<kRows>();
  for (int64_t i = 0; i < stride; i += kLanes) {
#pragma GCC unroll 4
    for (int r = 0; r < kRows; ++r)
      mean[r] = hn::Add(mean[r], Get(x + r * stride + i));
  }
  Average<kRows>(mean, norm.width);

  Vectors<kRows> scale = Zeros<kRows>();
  const int64_t last = stride - kLanes;
  for (int64_t i = 0; i < last; i += kLanes) {
#pragma GCC unroll 4
    for (int r = 0; r < kRows; ++r) {
      const Vector centred = hn::Sub(Get(x + r * stride + i), mean[r]);
      scale[r] = hn::MulAdd(centred, centred, scale[r]);
    }
  }
  const auto real = hn::FirstN(Tag(), norm.width - last);
#pragma GCC unroll 4
  for (int r = 0; r < kRows; ++r) {
    const Vector centred =
        hn::IfThenElseZero(real, hn::Sub(Get(x + r * stride + last), mean[r]));
    scale[r] = hn::MulAdd(centred, centred, scale[r]);
  }
  Average<kRows>(scale, norm.width);
#pragma GCC unroll 4
  for (int r = 0; r < kRows; ++r) {
    scale[r] =
        hn::Div(All(1), hn::Sqrt(hn::Add(scale[r], All(kLayerNormEpsilon))));
    scales[r] = hn::GetLane(scale[r]);
  }

  for (int64_t i = 0; i < stride; i += kLanes) {
    const Vector weight = Get(norm.weight + i);
    const Vector bias = Get(norm.bias + i);
#pragma GCC unroll 4
    for (int r = 0; r < kRows; ++r) {
      const int64_t at = r * stride + i;
      const Vector n = hn::Mul(hn::Sub(Get(x + at), mean[r]), scale[r]);
      Put(n, normalized + at);
      Put(hn::MulAdd(n, weight, bias), y + at);
    }
  }
}

template <int kRows>
HWY_INLINE void BackwardRows(const LayerNorm norm, const float* normalized,
                             const float* scales, float* gradient,
                             float* weight_sum, float* bias_sum) {
  const int64_t stride = norm.padded_width;
  Vectors<kRows> mean = Zeros<kRows>();
  Vectors<kRows> along = Zeros<kRows>();
  for (int64_t i = 0; i < stride; i += kLanes) {
    const Vector weight = Get(norm.weight + i);
    Vector for_weight = All(0);
    Vector for_bias = All(0);
#pragma GCC unroll 4
    for (int r = 0; r < kRows; ++r) {
      const Vector dy = Get(gradient + r * stride + i);
      const Vector product = hn::Mul(dy, Get(normalized + r * stride + i));
      mean[r] = hn::MulAdd(dy, weight, mean[r]);
      along[r] = hn::MulAdd(product, weight, along[r]);
      for_weight = hn::Add(for_weight, product);
      for_bias = hn::Add(for_bias, dy);
    }
    if (weight_sum == nullptr) continue;
    Put(hn::Add(Get(weight_sum + i), for_weight), weight_sum + i);
    Put(hn::Add(Get(bias_sum + i), for_bias), bias_sum + i);
  }
  Average<kRows>(mean, norm.width);
  Average<kRows>(along, norm.width);
  for (int64_t i = 0; i < stride; i += kLanes) {
    const Vector weight = Get(norm.weight + i);
#pragma GCC unroll 4
    for (int r = 0; r < kRows; ++r) {
      const int64_t at = r * stride + i;
      const Vector centred = hn::MulSub(Get(gradient + at), weight, mean[r]);
      Put(hn::Mul(hn::NegMulAdd(Get(normalized + at), along[r], centred),
                  All(scales[r])),
          gradient + at);
    }
  }
}

void ForwardOnTarget(const LayerNorm& norm, const float* x, float* y,
                     float* normalized, float* scales) {
  for (int64_t row = 0; row < norm.rows;) {
    const int64_t at = row * norm.padded_width;
    if (row + kTogether <= norm.rows) {
      ForwardRows<kTogether>(norm, x + at, y + at, normalized + at,
                             scales + row);
      row += kTogether;
    } else {
      ForwardRows<1>(norm, x + at, y + at, normalized + at, scales + row);
      ++row;
    }
  }
}

void BackwardOnTarget(const LayerNorm& norm, const float* normalized,
                      const float* scales, float* gradient, float* weight_sum,
                      float* bias_sum) {
  for (int64_t row = 0; row < norm.rows;) {
    const int64_t at = row * norm.padded_width;
    if (row + kTogether <= norm.rows) {
      BackwardRows<kTogether>(norm, normalized + at, scales + row,
                              gradient + at, weight_sum, bias_sum);
      row += kTogether;
    } else {
      BackwardRows<1>(norm, normalized + at, scales + row, gradient + at,
                      weight_sum, bias_sum);
      ++row;
    }
  }
}

}  // namespace
}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::internal::kernels {

HWY_EXPORT(ForwardOnTarget);
HWY_EXPORT(BackwardOnTarget);

void Normalize(const LayerNorm& norm, const float* x, float* y,
               float* normalized, float* scales) {
  HWY_DYNAMIC_DISPATCH(ForwardOnTarget)(norm, x, y, normalized, scales);
}

void NormalizeBackward(const LayerNorm& norm, const float* normalized,
                       const float* scales, float* gradient, float* weight_sum,
                       float* bias_sum) {
  HWY_DYNAMIC_DISPATCH(BackwardOnTarget)(norm, normalized, scales, gradient,
                                         weight_sum, bias_sum);
}

}  // namespace tandem::internal::kernels
#endif
