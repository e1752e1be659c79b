#include "tandem/kernels/softmax.h"

#include <array>
#include <limits>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/softmax.cc"
#include "hwy/foreach_target.h"
// This must follow that.
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// Each lane is a row. `logarithms` starts out as the logits.
void SoftmaxOnTarget(int64_t rows, int64_t categories, float* logarithms,
                     float* probabilities) {
  const Tag d;
  constexpr int64_t kStride = Softmax::kMaxRows;
  const int64_t end = categories * kStride;
  for (int64_t row = 0; row < rows; row += kLanes) {
    Vector greatest = hn::LoadU(d, logarithms + row);
    for (int64_t i = row + kStride; i < end; i += kStride)
      greatest = hn::Max(greatest, hn::LoadU(d, logarithms + i));
    Vector total = hn::Zero(d);
    for (int64_t i = row; i < end; i += kStride) {
      const Vector x = hn::Sub(hn::LoadU(d, logarithms + i), greatest);
      // Highway's Exp and Log do not keep NaN.
      const Vector weight = hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(d, x));
      hn::StoreU(x, d, logarithms + i);
      hn::StoreU(weight, d, probabilities + i);
      total = hn::Add(total, weight);
    }
    const Vector log_total =
        hn::IfThenElse(hn::IsNaN(total), total, hn::Log(d, total));
    for (int64_t i = row; i < end; i += kStride) {
      hn::StoreU(hn::Sub(hn::LoadU(d, logarithms + i), log_total), d,
                 logarithms + i);
      hn::StoreU(hn::Div(hn::LoadU(d, probabilities + i), total), d,
                 probabilities + i);
    }
  }
}

}  // namespace
}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::internal::kernels {

HWY_EXPORT(SoftmaxOnTarget);

void Softmax::Take(const float* logits, const bool* allowed, int64_t stride,
                   int64_t rows, int64_t categories) {
  categories_ = categories;
  probabilities_.resize(categories * kMaxRows);
  logarithms_.resize(categories * kMaxRows);
  for (int64_t category = 0; category < categories; ++category) {
    float* column = &logarithms_[category * kMaxRows];
    for (int64_t row = 0; row < rows; ++row)
      column[row] = logits[row * stride + category];
    for (int64_t row = 0; allowed != nullptr && row < rows; ++row) {
      // A table has no branch to mispredict.
      const std::array<float, 2> either = {
          -std::numeric_limits<float>::infinity(), column[row]};
      column[row] = either[allowed[row * stride + category] ? 1 : 0];
    }
  }
  HWY_DYNAMIC_DISPATCH(SoftmaxOnTarget)(rows, categories, logarithms_.data(),
                                        probabilities_.data());
}

int64_t Softmax::Draw(int64_t row, float uniform) const {
  // Rounding may leave it below 1.
  float total = 0;
  for (int64_t i = 0; i < categories_; ++i) total += probability(row, i);
  // Counting has no branch to mispredict. The point is below the total, so the
  // last never counts.
  const float point = uniform * total;
  int64_t pick = 0;
  float cumulative = 0;
  for (int64_t i = 0; i + 1 < categories_; ++i) {
    cumulative += probability(row, i);
    pick += cumulative <= point ? 1 : 0;
  }
  return pick;
}

}  // namespace tandem::internal::kernels
#endif
