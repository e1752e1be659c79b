#include "tandem/kernels/cells.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cells.cc"
#include "hwy/foreach_target.h"
// These must follow that.
#include "hwy/highway.h"
#include "tandem/kernels/vector_math.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

// gradient s (1 - s), and gradient (1 - t^2)
HWY_INLINE Vector ThroughSigmoid(Vector gradient, Vector s) {
  return hn::Mul(gradient, hn::NegMulAdd(s, s, s));
}
HWY_INLINE Vector ThroughTanh(Vector gradient, Vector t) {
  return hn::Mul(gradient, hn::NegMulAdd(t, t, All(1)));
}

// In short loops, of which the CPU overlaps more iterations than of one long
// one.
void StepOnTarget(const CellStep& given, const float* from_state, float* h,
                  float* c) {
  const auto [lstm, size, gates, before, kept] = given;
  for (const int gate : {0, 1, 3}) {
    if (gate == 3 && !lstm) break;
    for (int64_t i = 0; i < size; i += kLanes) {
      Put(Sigmoid(
              hn::Add(Get(gates[gate] + i), Get(from_state + gate * size + i))),
          gates[gate] + i);
    }
  }
  const float* third = from_state + 2 * size;
  if (!lstm) {
    for (int64_t i = 0; i < size; i += kLanes) {
      const Vector n = Tanh(
          hn::MulAdd(Get(gates[0] + i), Get(third + i), Get(gates[2] + i)));
      Put(n, gates[2] + i);
      Put(Get(third + i), kept + i);
      Put(hn::MulAdd(Get(gates[1] + i), hn::Sub(Get(before + i), n), n), h + i);
    }
    return;
  }
  for (int64_t i = 0; i < size; i += kLanes) {
    const Vector g = Tanh(hn::Add(Get(gates[2] + i), Get(third + i)));
    Put(g, gates[2] + i);
    Put(hn::MulAdd(Get(gates[1] + i), Get(before + i),
                   hn::Mul(Get(gates[0] + i), g)),
        c + i);
  }
  for (int64_t i = 0; i < size; i += kLanes) {
    const Vector squashed = Tanh(Get(c + i));
    Put(squashed, kept + i);
    Put(hn::Mul(Get(gates[3] + i), squashed), h + i);
  }
}

void BackwardOnTarget(const CellStep& given, float* h_gradient,
                      float* c_gradient) {
  const auto [lstm, size, gates, before, kept] = given;
  for (int64_t i = 0; i < size; i += kLanes) {
    const Vector dh = Get(h_gradient + i);
    const Vector first = Get(gates[0] + i);
    const Vector second = Get(gates[1] + i);
    const Vector candidate = Get(gates[2] + i);
    if (lstm) {
      const Vector o = Get(gates[3] + i);
      const Vector squashed = Get(kept + i);
      const Vector dc =
          hn::Add(Get(c_gradient + i), ThroughTanh(hn::Mul(dh, o), squashed));
      Put(ThroughSigmoid(hn::Mul(dc, candidate), first), gates[0] + i);
      Put(ThroughSigmoid(hn::Mul(dc, Get(before + i)), second), gates[1] + i);
      Put(ThroughTanh(hn::Mul(dc, first), candidate), gates[2] + i);
      Put(ThroughSigmoid(hn::Mul(dh, squashed), o), gates[3] + i);
      Put(hn::Mul(dc, second), c_gradient + i);
      Put(All(0), h_gradient + i);
    } else {
      const Vector dn = ThroughTanh(hn::NegMulAdd(dh, second, dh), candidate);
      Put(ThroughSigmoid(hn::Mul(dn, Get(kept + i)), first), gates[0] + i);
      Put(ThroughSigmoid(hn::Mul(dh, hn::Sub(Get(before + i), candidate)),
                         second),
          gates[1] + i);
      Put(dn, gates[2] + i);
      Put(hn::Mul(dn, first), kept + i);
      Put(hn::Mul(dh, second), h_gradient + i);
    }
  }
}

}  // namespace
}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::internal::kernels {

HWY_EXPORT(StepOnTarget);
HWY_EXPORT(BackwardOnTarget);

void StepCell(const CellStep& step, const float* from_state, float* h,
              float* c) {
  HWY_DYNAMIC_DISPATCH(StepOnTarget)(step, from_state, h, c);
}

void StepCellBackward(const CellStep& step, float* h_gradient,
                      float* c_gradient) {
  HWY_DYNAMIC_DISPATCH(BackwardOnTarget)(step, h_gradient, c_gradient);
}

}  // namespace tandem::internal::kernels
#endif
