#include "tandem/kernels/adam.h"

#include <algorithm>
#include <cmath>
#include <limits>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/adam.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr size_t kLanes = hn::MaxLanes(Tag());

// Masked loads and stores are slow on some CPUs, so only a last short vector
// has them.
HWY_INLINE Vector Load(const float* from, size_t left) {
  return left >= kLanes ? hn::LoadU(Tag(), from) : hn::LoadN(Tag(), from, left);
}

HWY_INLINE void Store(Vector value, float* to, size_t left) {
  if (left >= kLanes) {
    hn::StoreU(value, Tag(), to);
  } else {
    hn::StoreN(value, Tag(), to, left);
  }
}

// The moments of a unit that has stopped learning decay into subnormal numbers,
// on which some CPUs are a hundred times as slow.
HWY_INLINE Vector Flushed(Vector value) {
  const Vector least = hn::Set(Tag(), std::numeric_limits<float>::min());
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(value), least), value);
}

float NormOnTarget(std::span<const float> values) {
  // Blocks are summed in float and joined in double, so the error does not grow
  // with the size. Short ones also overlap in the CPU.
  constexpr size_t kBlock = 16 * kLanes;
  const Tag d;
  double total = 0;
  for (size_t start = 0; start < values.size(); start += kBlock) {
    const size_t end = std::min(start + kBlock, values.size());
    Vector sum = hn::Zero(d);
    for (size_t i = start; i < end; i += kLanes) {
      const Vector x = Load(&values[i], end - i);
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
    const Vector g = hn::Mul(Load(gradient + i, left), scale);
    const Vector m =
        Flushed(hn::MulAdd(g, rest1, hn::Mul(Load(mean + i, left), beta1)));
    const Vector v = Flushed(hn::MulAdd(
        hn::Mul(g, rest2), g, hn::Mul(Load(variance + i, left), beta2)));
    const Vector change =
        hn::Div(m, hn::MulAdd(hn::Sqrt(v), uncorrect, epsilon));
    Store(m, mean + i, left);
    Store(v, variance + i, left);
    Store(hn::NegMulAdd(step_size, change, Load(&parameters[i], left)),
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
