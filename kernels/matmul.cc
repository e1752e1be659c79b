#include "tandem/kernels/matmul.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/matmul.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// They treat NaN and infinity as ATen does.
template <Finish kFinish>
HWY_INLINE hn::Vec<Tag> Finished(hn::Vec<Tag> x, const float* activated,
                                 int64_t at) {
  const Tag d;
  if constexpr (kFinish == Finish::kRelu) {
    return hn::IfThenZeroElse(hn::Lt(x, hn::Zero(d)), x);
  } else if constexpr (kFinish == Finish::kReluGradient) {
    return hn::IfThenZeroElse(hn::Le(hn::LoadU(d, activated + at), hn::Zero(d)),
                              x);
  } else if constexpr (kFinish == Finish::kTanhGradient) {
    const hn::Vec<Tag> y = hn::LoadU(d, activated + at);
    return hn::Mul(x, hn::NegMulAdd(y, y, hn::Set(d, 1.0F)));
  } else {
    return x;
  }
}

// Keeps a tile of kRows by kVectors vectors in registers for the whole depth.
template <Finish kFinish, int kRows, int kVectors>
HWY_INLINE void Tile(const Product& p, int64_t row, int64_t column) {
  const Tag d;
  hn::Vec<Tag> sum[kRows][kVectors];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      sum[r][v] = p.start == nullptr
                      ? hn::Zero(d)
                      : hn::LoadU(d, p.start + (row + r) * p.start_stride +
                                         column + v * kLanes);
    }
  }
  const int64_t columns = p.columns;
  const int64_t a_row_stride = p.a_row_stride;
  const int64_t a_depth_stride = p.a_depth_stride;
  const float* a = p.a + row * a_row_stride;
  const float* b = p.b + column;
  for (int64_t k = p.depth; k > 0; --k, a += a_depth_stride, b += columns) {
    hn::Vec<Tag> right[kVectors];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) right[v] = hn::LoadU(d, b + v * kLanes);
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
      const hn::Vec<Tag> left = hn::Set(d, a[r * a_row_stride]);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v)
        sum[r][v] = hn::MulAdd(left, right[v], sum[r][v]);
    }
  }
  float* const c = p.c;
  const float* const activated = p.activated;

#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const int64_t at = (row + r) * columns + column + v * kLanes;
      hn::StoreU(Finished<kFinish>(sum[r][v], activated, at), d, c + at);
    }
  }
}

// All rows of kVectors vectors' worth of columns: in tiles of kRows, then in
// smaller ones.
template <Finish kFinish, int kRows, int kVectors>
HWY_NOINLINE void Panel(const Product& p, int64_t row, int64_t column) {
  for (; row + kRows <= p.rows; row += kRows)
    Tile<kFinish, kRows, kVectors>(p, row, column);
  if constexpr (kRows > 1) {
    if (row < p.rows)
      Panel<kFinish, (kRows > 4 ? 4 : kRows / 2), kVectors>(p, row, column);
  }
}

template <Finish kFinish>
void Panels(const Product& p) {
  int64_t column = 0;
  // Eight sums at once hide the latency of each.
  if (p.rows <= 2) {
    for (; column + 4 * kLanes <= p.columns; column += 4 * kLanes)
      Panel<kFinish, 2, 4>(p, 0, column);
  }
  if constexpr (HWY_TARGET <= HWY_AVX3) {  // 32 registers instead of 16.
    for (; column + 4 * kLanes <= p.columns; column += 4 * kLanes)
      Panel<kFinish, 6, 4>(p, 0, column);
  }
  for (; column + 2 * kLanes <= p.columns; column += 2 * kLanes)
    Panel<kFinish, 6, 2>(p, 0, column);
  if (column < p.columns) Panel<kFinish, 8, 1>(p, 0, column);
}

void MultiplyOnTarget(const Product& p) {
  switch (p.finish) {
    case Finish::kNothing:
      Panels<Finish::kNothing>(p);
      break;
    case Finish::kRelu:
      Panels<Finish::kRelu>(p);
      break;
    case Finish::kReluGradient:
      Panels<Finish::kReluGradient>(p);
      break;
    case Finish::kTanhGradient:
      Panels<Finish::kTanhGradient>(p);
      break;
  }
}

template <int kRows>
HWY_INLINE void Dots(const float* a, int64_t depth, const float* b, float bias,
                     float* c, size_t stride) {
  const Tag d;
  hn::Vec<Tag> sum[kRows];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) sum[r] = hn::Zero(d);
  for (int64_t k = 0; k < depth; k += kLanes) {
    const hn::Vec<Tag> right = hn::LoadU(d, b + k);
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r)
      sum[r] = hn::MulAdd(hn::LoadU(d, a + r * depth + k), right, sum[r]);
  }
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r)
    c[r * stride] = bias + hn::ReduceSum(d, sum[r]);
}

void NarrowOnTarget(const float* a, int64_t rows, int64_t depth, const float* b,
                    std::span<const float> bias, float* c) {
  constexpr int kRows = 8;
  const size_t width = bias.size();
  for (size_t i = 0; i < width; ++i, b += depth) {
    int64_t row = 0;
    for (; row + kRows <= rows; row += kRows) {
      Dots<kRows>(a + row * depth, depth, b, bias[i], c + row * width + i,
                  width);
    }
    for (; row < rows; ++row)
      Dots<1>(a + row * depth, depth, b, bias[i], c + row * width + i, width);
  }
}

template <int kVectors>
HWY_INLINE void AddColumns(const float* matrix, int64_t rows, int64_t stride,
                           float* sum) {
  const Tag d;
  hn::Vec<Tag> part[kVectors];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) part[v] = hn::Zero(d);
  for (int64_t row = 0; row < rows; ++row, matrix += stride) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v)
      part[v] = hn::Add(part[v], hn::LoadU(d, matrix + v * kLanes));
  }
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v, sum += kLanes)
    hn::StoreU(hn::Add(part[v], hn::LoadU(d, sum)), d, sum);
}

void AddRowsOnTarget(const float* matrix, int64_t rows, std::span<float> sum) {
  const auto columns = static_cast<int64_t>(sum.size());
  int64_t column = 0;
  for (; column + 4 * kLanes <= columns; column += 4 * kLanes)
    AddColumns<4>(matrix + column, rows, columns, &sum[column]);
  for (; column < columns; column += kLanes)
    AddColumns<1>(matrix + column, rows, columns, &sum[column]);
}

int64_t Target() { return HWY_TARGET; }
int64_t Lanes() { return kLanes; }

}  // namespace
}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::internal::kernels {

HWY_EXPORT(MultiplyOnTarget);
HWY_EXPORT(NarrowOnTarget);
HWY_EXPORT(AddRowsOnTarget);
HWY_EXPORT(Target);
HWY_EXPORT(Lanes);

void Multiply(const Product& product) {
  HWY_DYNAMIC_DISPATCH(MultiplyOnTarget)(product);
}
void MultiplyNarrow(const float* a, int64_t rows, int64_t depth, const float* b,
                    std::span<const float> bias, float* c) {
  HWY_DYNAMIC_DISPATCH(NarrowOnTarget)(a, rows, depth, b, bias, c);
}

void AddRows(const float* matrix, int64_t rows, std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(AddRowsOnTarget)(matrix, rows, sum);
}
int64_t DispatchedTarget() { return HWY_DYNAMIC_DISPATCH(Target)(); }
int64_t VectorLanes() { return HWY_DYNAMIC_DISPATCH(Lanes)(); }

}  // namespace tandem::internal::kernels
#endif
