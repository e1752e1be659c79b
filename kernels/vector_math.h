// Functions of a vector, for files that Highway compiles once for each
// instruction set. All keep NaN.

// Highway flips its macro between two instruction sets.
#if defined(TANDEM_KERNELS_VECTOR_MATH_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_KERNELS_VECTOR_MATH_H_
#undef TANDEM_KERNELS_VECTOR_MATH_H_
#else
#define TANDEM_KERNELS_VECTOR_MATH_H_
#endif

#include <cstdint>
#include <numbers>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
inline constexpr int64_t kLanes = hn::MaxLanes(Tag());

HWY_INLINE Vector All(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Vector Get(const float* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void Put(Vector x, float* to) { hn::StoreU(x, Tag(), to); }

// x P(x^2) / Q(x^2), with coefficients that minimise the greatest relative
// error on [0, 9]. Highway's own Tanh goes through expm1, and takes several
// times as long.
HWY_INLINE Vector Tanh(Vector x) {
  const Vector one = All(1);
  const Vector z = hn::Mul(x, x);
  Vector p = hn::MulAdd(z, All(1.34198283e-08F), All(2.06612671e-05F));
  Vector q = hn::MulAdd(z, All(7.80473196e-07F), All(3.29103881e-04F));
  p = hn::MulAdd(z, p, All(3.49899634e-03F));
  q = hn::MulAdd(z, q, All(2.58902074e-02F));
  p = hn::MulAdd(z, p, All(1.33839805e-01F));
  q = hn::MulAdd(z, q, All(4.67173020e-01F));
  const Vector ratio =
      hn::Div(hn::Mul(x, hn::MulAdd(z, p, one)), hn::MulAdd(z, q, one));
  // From |x| = 7.8 on, tanh is nearer to 1 than rounding may push the ratio.
  // NaN compares false.
  return hn::IfThenElse(hn::Gt(z, All(7.8F * 7.8F)), hn::CopySignToAbs(one, x),
                        ratio);
}

// (1 + tanh(x / 2)) / 2
HWY_INLINE Vector Sigmoid(Vector x) {
  const Vector half = All(0.5F);
  return hn::MulAdd(half, Tanh(hn::Mul(half, x)), half);
}

// exp(x) - 1 for x <= 0, as 2^n (exp(r) - 1) + (2^n - 1) with x = n ln 2 + r.
// It is exactly -1 from x = -20 down.
HWY_INLINE Vector ExpMinusOne(Vector x) {
  const hn::RebindToSigned<Tag> integers;
  const Vector least = All(-20);
  x = hn::IfThenElse(hn::Lt(x, least), least, x);
  // Adding it rounds to an integer, and leaves that plus the bias of an
  // exponent in the low bits.
  const Vector rounder = All(0x1.8p23F + 127);
  const Vector shifted =
      hn::MulAdd(x, All(std::numbers::log2e_v<float>), rounder);
  const Vector power =
      hn::BitCast(Tag(), hn::ShiftLeft<23>(hn::BitCast(integers, shifted)));
  const Vector r = hn::NegMulAdd(hn::Sub(shifted, rounder),
                                 All(std::numbers::ln2_v<float>), x);
  // Taylor's series.
  Vector p = hn::MulAdd(r, All(1.0F / 720), All(1.0F / 120));
  p = hn::MulAdd(r, p, All(1.0F / 24));
  p = hn::MulAdd(r, p, All(1.0F / 6));
  p = hn::MulAdd(r, p, All(0.5F));
  p = hn::MulAdd(hn::Mul(r, r), p, r);
  return hn::MulAdd(power, p, hn::Sub(power, All(1)));
}

}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TANDEM_KERNELS_VECTOR_MATH_H_
