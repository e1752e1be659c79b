#include "tandem/kernels/adam.h"

#include <algorithm>
#include <cmath>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr size_t kLanes = hn::MaxLanes(Tag());

float NormOnTarget(std::span<const float> values) {
  // Blocks are summed in float and joined in double, so the error does not grow
  // with the size.
  constexpr size_t kBlock = 1024;
  const Tag d;
  double total = 0;
  for (size_t start = 0; start < values.size(); start += kBlock) {
    const size_t end = std::min(start + kBlock, values.size());
    Vector sum = hn::Zero(d);
    for (size_t i = start; i < end; i += kLanes) {
      const Vector x = hn::LoadN(d, &values[i], end - i);
      sum = hn::MulAdd(x, x, sum);
    }
    total += hn::ReduceSum(d, sum);
  }
  return static_cast<float>(std::sqrt(total));
}

void AdamOnTarget(const AdamStep& step, const float* gradient, float* mean,
                  float* variance, std::span<float> parameters) {
  const Tag d;
  const Vector scale = hn::Set(d, static_cast<float>(step.gradient_scale));
  const Vector beta1 = hn::Set(d, static_cast<float>(step.beta1));
  const Vector rest1 = hn::Set(d, static_cast<float>(1 - step.beta1));
  const Vector beta2 = hn::Set(d, static_cast<float>(step.beta2));
  const Vector rest2 = hn::Set(d, static_cast<float>(1 - step.beta2));
  const Vector epsilon = hn::Set(d, static_cast<float>(step.epsilon));
  const Vector step_size = hn::Set(d, static_cast<float>(step.step_size));
  const Vector uncorrect = hn::Set(d, static_cast<float>(1 / step.correction));
  for (size_t i = 0; i < parameters.size(); i += kLanes) {
    const size_t left = parameters.size() - i;
    const Vector g = hn::Mul(hn::LoadN(d, gradient + i, left), scale);
    const Vector m =
        hn::MulAdd(g, rest1, hn::Mul(hn::LoadN(d, mean + i, left), beta1));
    const Vector v = hn::MulAdd(
        hn::Mul(g, rest2), g, hn::Mul(hn::LoadN(d, variance + i, left), beta2));
    const Vector change =
        hn::Div(m, hn::MulAdd(hn::Sqrt(v), uncorrect, epsilon));
    hn::StoreN(m, d, mean + i, left);
    hn::StoreN(v, d, variance + i, left);
    hn::StoreN(
        hn::NegMulAdd(step_size, change, hn::LoadN(d, &parameters[i], left)), d,
        &parameters[i], left);
  }
}

}  // namespace
}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::internal::kernels {

HWY_EXPORT(NormOnTarget);
HWY_EXPORT(AdamOnTarget);

float Norm(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(NormOnTarget)(values);
}

void ApplyAdam(const AdamStep& step, const float* gradient, float* mean,
               float* variance, std::span<float> parameters) {
  HWY_DYNAMIC_DISPATCH(AdamOnTarget)(step, gradient, mean, variance,
                                     parameters);
}

}  // namespace tandem::internal::kernels
#endif
