#include "tandem/kernels/activation.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/activation.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr size_t kLanes = hn::MaxLanes(Tag());

// x P(x^2) / Q(x^2), with coefficients that minimise the greatest relative
// error on [0, 9]. Highway's own Tanh goes through expm1, and takes several
// times as long.
HWY_INLINE Vector Tanh(Vector x) {
  const Tag d;
  const Vector one = hn::Set(d, 1.0F);
  const Vector z = hn::Mul(x, x);
  Vector p =
      hn::MulAdd(z, hn::Set(d, 1.34198283e-08F), hn::Set(d, 2.06612671e-05F));
  Vector q =
      hn::MulAdd(z, hn::Set(d, 7.80473196e-07F), hn::Set(d, 3.29103881e-04F));
  p = hn::MulAdd(z, p, hn::Set(d, 3.49899634e-03F));
  q = hn::MulAdd(z, q, hn::Set(d, 2.58902074e-02F));
  p = hn::MulAdd(z, p, hn::Set(d, 1.33839805e-01F));
  q = hn::MulAdd(z, q, hn::Set(d, 4.67173020e-01F));
  const Vector ratio =
      hn::Div(hn::Mul(x, hn::MulAdd(z, p, one)), hn::MulAdd(z, q, one));
  // From |x| = 7.8 on, tanh is nearer to 1 than rounding may push the ratio.
  // NaN compares false.
  return hn::IfThenElse(hn::Gt(z, hn::Set(d, 7.8F * 7.8F)),
                        hn::CopySignToAbs(one, x), ratio);
}

void TanhOnTarget(std::span<float> values) {
  const Tag d;
  const float* const end = values.data() + values.size();
  for (float* at = values.data(); at < end; at += kLanes)
    hn::StoreU(Tanh(hn::LoadU(d, at)), d, at);
}

}  // namespace
}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::internal::kernels {

HWY_EXPORT(TanhOnTarget);

void ApplyTanh(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(TanhOnTarget)(values);
}

}  // namespace tandem::internal::kernels
#endif
