#include "tandem/kernels/activation.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/activation.cc"
#include "hwy/foreach_target.h"
// These must follow that.
#include "hwy/highway.h"
#include "tandem/kernels/vector_math.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

// exp(-x^2 / 2)
HWY_INLINE Vector Gaussian(Vector x) {
  return hn::Add(ExpMinusOne(hn::Mul(hn::Mul(x, x), All(-0.5F))), All(1));
}

// The standard normal's distribution function, by formula 7.1.26 of Abramowitz
// and Stegun.
HWY_INLINE Vector NormalCdf(Vector x, Vector bell) {
  const Vector one = All(1);
  const Vector t = hn::Div(
      one, hn::MulAdd(hn::Abs(x),
                      All(0.3275911F / std::numbers::sqrt2_v<float>), one));
  Vector p = hn::MulAdd(t, All(1.061405429F), All(-1.453152027F));
  p = hn::MulAdd(t, p, All(1.421413741F));
  p = hn::MulAdd(t, p, All(-0.284496736F));
  p = hn::MulAdd(t, p, All(0.254829592F));
  const Vector tail = hn::Mul(hn::Mul(t, p), hn::Mul(bell, All(0.5F)));
  return hn::IfThenElse(hn::Lt(x, All(0)), tail, hn::Sub(one, tail));
}

template <Activation kKind>
HWY_INLINE Vector Activated(Vector x) {
  if constexpr (kKind == Activation::kTanh) {
    return Tanh(x);
  } else if constexpr (kKind == Activation::kRelu) {
    return hn::IfThenZeroElse(hn::Lt(x, All(0)), x);
  } else if constexpr (kKind == Activation::kElu) {
    return hn::IfThenElse(hn::Lt(x, All(0)), ExpMinusOne(x), x);
  } else if constexpr (kKind == Activation::kSilu) {
    return hn::Mul(x, Sigmoid(x));
  } else {
    return hn::Mul(x, NormalCdf(x, Gaussian(x)));
  }
}

// The derivatives, with y = f(x), s = sigmoid(x), and the normal's P and p:
//
//   tanh  1 - y^2
//   relu  1 where y > 0, else 0
//   elu   1 where y > 0, else y + 1
//   silu  s (1 + x (1 - s))
//   gelu  P(x) + x p(x)
template <Activation kKind>
HWY_INLINE Vector Chained(Vector known, Vector gradient) {
  const Vector one = All(1);
  if constexpr (kKind == Activation::kTanh) {
    return hn::Mul(gradient, hn::NegMulAdd(known, known, one));
  } else if constexpr (kKind == Activation::kRelu) {
    return hn::IfThenZeroElse(hn::Le(known, All(0)), gradient);
  } else if constexpr (kKind == Activation::kElu) {
    return hn::IfThenElse(hn::Le(known, All(0)),
                          hn::MulAdd(gradient, known, gradient), gradient);
  } else if constexpr (kKind == Activation::kSilu) {
    const Vector s = Sigmoid(known);
    return hn::Mul(hn::Mul(gradient, s),
                   hn::MulAdd(known, hn::Sub(one, s), one));
  } else {
    constexpr float kPeak =
        std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
    const Vector bell = Gaussian(known);
    return hn::Mul(gradient, hn::MulAdd(known, hn::Mul(bell, All(kPeak)),
                                        NormalCdf(known, bell)));
  }
}

template <Activation kKind>
void Apply(bool backward, const float* from, std::span<float> to) {
  const size_t rest = to.size() % kLanes;
  float* const end = to.data() + to.size() - rest;
  if (backward) {
    for (float* at = to.data(); at < end; at += kLanes, from += kLanes)
      Put(Chained<kKind>(Get(from), Get(at)), at);
  } else {
    for (float* at = to.data(); at < end; at += kLanes, from += kLanes)
      Put(Activated<kKind>(Get(from)), at);
  }
  if (rest == 0) return;
  const Vector last = hn::LoadN(Tag(), from, rest);
  hn::StoreN(backward ? Chained<kKind>(last, hn::LoadN(Tag(), end, rest))
                      : Activated<kKind>(last),
             Tag(), end, rest);
}

void ApplyOnTarget(Activation activation, bool backward, const float* from,
                   std::span<float> to) {
  switch (activation) {
    case Activation::kTanh:
      Apply<Activation::kTanh>(backward, from, to);
      break;
    case Activation::kRelu:
      Apply<Activation::kRelu>(backward, from, to);
      break;
    case Activation::kElu:
      Apply<Activation::kElu>(backward, from, to);
      break;
    case Activation::kSilu:
      Apply<Activation::kSilu>(backward, from, to);
      break;
    case Activation::kGelu:
      Apply<Activation::kGelu>(backward, from, to);
      break;
  }
}

}  // namespace
}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::internal::kernels {

HWY_EXPORT(ApplyOnTarget);

void Activate(Activation activation, const float* x, std::span<float> y) {
  HWY_DYNAMIC_DISPATCH(ApplyOnTarget)(activation, /*backward=*/false, x, y);
}

void MultiplyByDerivative(Activation activation, const float* known,
                          std::span<float> gradient) {
  HWY_DYNAMIC_DISPATCH(ApplyOnTarget)(activation, /*backward=*/true, known,
                                      gradient);
}

}  // namespace tandem::internal::kernels
#endif
