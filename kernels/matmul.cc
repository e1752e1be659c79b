#include "tandem/kernels/matmul.h"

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
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// Keeps a tile of kRows by kVectors vectors in registers for the whole depth.
template <int kRows, int kVectors>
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
  float* c = p.c + row * columns + column;
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v)
      hn::StoreU(sum[r][v], d, c + r * columns + v * kLanes);
  }
}

// All rows of kVectors vectors' worth of columns: in tiles of kRows, then in
// smaller ones.
template <int kRows, int kVectors>
void Panel(const Product& p, int64_t row, int64_t column) {
  for (; row + kRows <= p.rows; row += kRows)
    Tile<kRows, kVectors>(p, row, column);
  if constexpr (kRows > 1) {
    if (row < p.rows)
      Panel<(kRows > 4 ? 4 : kRows / 2), kVectors>(p, row, column);
  }
}

void MultiplyOnTarget(const Product& p) {
  int64_t column = 0;
  // Eight sums at once hide the latency of each.
  if (p.rows <= 2) {
    for (; column + 4 * kLanes <= p.columns; column += 4 * kLanes)
      Panel<2, 4>(p, 0, column);
  }
  if constexpr (HWY_TARGET <= HWY_AVX3) {  // 32 registers instead of 16.
    for (; column + 4 * kLanes <= p.columns; column += 4 * kLanes)
      Panel<6, 4>(p, 0, column);
  }
  for (; column + 2 * kLanes <= p.columns; column += 2 * kLanes)
    Panel<6, 2>(p, 0, column);
  if (column < p.columns) Panel<8, 1>(p, 0, column);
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
HWY_EXPORT(AddRowsOnTarget);
HWY_EXPORT(Target);
HWY_EXPORT(Lanes);

void Multiply(const Product& product) {
  HWY_DYNAMIC_DISPATCH(MultiplyOnTarget)(product);
}
void AddRows(const float* matrix, int64_t rows, std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(AddRowsOnTarget)(matrix, rows, sum);
}
int64_t DispatchedTarget() { return HWY_DYNAMIC_DISPATCH(Target)(); }
int64_t VectorLanes() { return HWY_DYNAMIC_DISPATCH(Lanes)(); }

}  // namespace tandem::internal::kernels
#endif
