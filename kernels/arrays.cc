#include "tandem/kernels/arrays.h"

#include <algorithm>
#include <array>
#include <utility>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/arrays.cc"

#include "hwy/foreach_target.h"
// These must follow that.
#include "hwy/highway.h"
#include "tandem/kernels/vector_math.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::internal::kernels::HWY_NAMESPACE {
namespace {

// to += factor * (from - to), or without the last term.
template <bool kRelative>
void AddMultiple(float factor, const float* from, std::span<float> to) {
  const Tag d;
  const Vector times = hn::Set(d, factor);
  size_t i = 0;
  for (; i + kLanes <= to.size(); i += kLanes) {
    const Vector x = hn::LoadU(d, from + i);
    const Vector y = hn::LoadU(d, &to[i]);
    hn::StoreU(hn::MulAdd(times, kRelative ? hn::Sub(x, y) : x, y), d, &to[i]);
  }
  for (; i < to.size(); ++i)
    to[i] += factor * (from[i] - (kRelative ? to[i] : 0));
}

void AddScaledOnTarget(float weight, const float* from, std::span<float> to) {
  AddMultiple<false>(weight, from, to);
}

void MoveTowardsOnTarget(float share, const float* goal, std::span<float> to) {
  AddMultiple<true>(share, goal, to);
}

void StandardizeOnTarget(const float* from, std::span<const float> means,
                         const float* deviations, float clip,
                         std::span<float> to) {
  const auto put = [&](int64_t at, const float* mean, const float* deviation) {
    const Vector x =
        hn::Div(hn::Sub(Get(from + at), Get(mean)), Get(deviation));
    Put(hn::IfThenElse(hn::Gt(hn::Abs(x), All(clip)),
                       hn::CopySignToAbs(All(clip), x), x),
        &to[at]);
  };
  const auto columns = std::ssize(means);
  const auto size = std::ssize(to);
  int64_t row = 0;
  // A vector takes several narrow rows.
  if (columns < kLanes && size >= 2 * kLanes) {
    std::array<float, kLanes> mean{};
    std::array<float, kLanes> deviation{};
    for (int64_t i = 0, c = 0; i < kLanes;
         ++i, c = c + 1 < columns ? c + 1 : 0) {
      mean[i] = means[c];
      deviation[i] = deviations[c];
    }
    for (; row + kLanes <= size; row += kLanes - kLanes % columns)
      put(row, mean.data(), deviation.data());
  }
  for (; row < size; row += columns) {
    int64_t c = 0;
    for (; c + kLanes <= columns; c += kLanes)
      put(row + c, &means[c], deviations + c);
    for (; c < columns; ++c) {
      to[row + c] =
          std::clamp((from[row + c] - means[c]) / deviations[c], -clip, clip);
    }
  }
}

template <bool kAdds>
void MoveMatrix(const float* from, int64_t from_stride, int64_t rows,
                int64_t columns, float* to, int64_t to_stride) {
  if (from_stride == columns && to_stride == columns)
    columns *= std::exchange(rows, 1);
  const int64_t whole = columns - columns % kLanes;
  for (int64_t r = 0; whole > 0 && r < rows; ++r) {
    for (int64_t c = 0; c < whole; c += kLanes) {
      const Vector x = Get(from + r * from_stride + c);
      float* at = to + r * to_stride + c;
      Put(kAdds ? hn::Add(Get(at), x) : x, at);
    }
  }
  // The rest goes down the columns, since those are the longer loops.
  for (int64_t c = whole; c < columns; ++c) {
    for (int64_t r = 0; r < rows; ++r) {
      const float x = from[r * from_stride + c];
      float* at = to + r * to_stride + c;
      *at = kAdds ? *at + x : x;
    }
  }
}

void MoveMatrixOnTarget(bool adds, const float* from, int64_t from_stride,
                        int64_t rows, int64_t columns, float* to,
                        int64_t to_stride) {
  (adds ? MoveMatrix<true> : MoveMatrix<false>)(from, from_stride, rows,
                                                columns, to, to_stride);
}

void WidenOnTarget(const uint8_t* from, int64_t from_stride, int64_t rows,
                   int64_t columns, float* to, int64_t to_stride) {
  // Rows are short.
  const hn::CappedTag<float, 8> d;
  const hn::RebindToSigned<decltype(d)> integers;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  constexpr int64_t kStep = hn::MaxLanes(d);
  const int64_t whole = columns - columns % kStep;
  for (int64_t c = 0; c < whole; c += kStep) {
    for (int64_t r = 0; r < rows; ++r) {
      const auto x = hn::LoadU(bytes, from + r * from_stride + c);
      hn::StoreU(hn::ConvertTo(d, hn::PromoteTo(integers, x)), d,
                 to + r * to_stride + c);
    }
  }
  for (int64_t c = whole; c < columns; ++c) {
    for (int64_t r = 0; r < rows; ++r)
      to[r * to_stride + c] = from[r * from_stride + c];
  }
}

#if HWY_TARGET == HWY_SCALAR
constexpr int64_t kSide = 1;

HWY_INLINE void TransposeStrip(const float* from, int64_t /*from_stride*/,
                               float* to, int64_t /*to_stride*/) {
  *to = *from;
}
#else
constexpr int64_t kSide = 4;

// Four floats from every fourth row, one row to each 128-bit block.
template <int kBlock = kLanes / kSide - 1>
HWY_INLINE Vector EveryFourth(const float* from, int64_t stride) {
  const auto block =
      hn::LoadU(hn::FixedTag<float, kSide>(), from + kSide * kBlock * stride);
  if constexpr (kBlock == 0) {
    return hn::ResizeBitCast(Tag(), block);
  } else {
    return hn::InsertBlock<kBlock>(EveryFourth<kBlock - 1>(from, stride),
                                   block);
  }
}

// Of kLanes rows and kSide columns. Interleaving works within each block.
HWY_INLINE void TransposeStrip(const float* from, int64_t from_stride,
                               float* to, int64_t to_stride) {
  const Tag d;
  const Vector a = EveryFourth(from, from_stride);
  const Vector b = EveryFourth(from + from_stride, from_stride);
  const Vector c = EveryFourth(from + 2 * from_stride, from_stride);
  const Vector e = EveryFourth(from + 3 * from_stride, from_stride);
  const Vector left_ac = hn::InterleaveLower(d, a, c);
  const Vector left_be = hn::InterleaveLower(d, b, e);
  const Vector right_ac = hn::InterleaveUpper(d, a, c);
  const Vector right_be = hn::InterleaveUpper(d, b, e);
  Put(hn::InterleaveLower(d, left_ac, left_be), to);
  Put(hn::InterleaveUpper(d, left_ac, left_be), to + to_stride);
  Put(hn::InterleaveLower(d, right_ac, right_be), to + 2 * to_stride);
  Put(hn::InterleaveUpper(d, right_ac, right_be), to + 3 * to_stride);
}
#endif

void TransposeOnTarget(const float* from, int64_t from_stride, int64_t rows,
                       int64_t columns, float* to, int64_t to_stride) {
  // A cache line of each row that is written.
  constexpr int64_t kLine = 16;
  const int64_t whole_rows = rows - rows % kLanes;
  const int64_t whole_columns = columns - columns % kSide;
  for (int64_t first = 0; first < whole_rows; first += kLine) {
    const int64_t last = HWY_MIN(first + kLine, whole_rows);
    for (int64_t c = 0; c < whole_columns; c += kSide) {
      for (int64_t r = first; r < last; r += kLanes) {
        TransposeStrip(from + r * from_stride + c, from_stride,
                       to + c * to_stride + r, to_stride);
      }
    }
  }
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t c = r < whole_rows ? whole_columns : 0; c < columns; ++c)
      to[c * to_stride + r] = from[r * from_stride + c];
  }
}

}  // namespace
}  // namespace tandem::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::internal::kernels {

HWY_EXPORT(AddScaledOnTarget);
HWY_EXPORT(MoveTowardsOnTarget);
HWY_EXPORT(StandardizeOnTarget);
HWY_EXPORT(MoveMatrixOnTarget);
HWY_EXPORT(WidenOnTarget);
HWY_EXPORT(TransposeOnTarget);

void AddScaled(float weight, const float* from, std::span<float> to) {
  HWY_DYNAMIC_DISPATCH(AddScaledOnTarget)(weight, from, to);
}

void MoveTowards(float share, const float* goal, std::span<float> to) {
  HWY_DYNAMIC_DISPATCH(MoveTowardsOnTarget)(share, goal, to);
}

void Standardize(const float* from, std::span<const float> means,
                 const float* deviations, float clip, std::span<float> to) {
  HWY_DYNAMIC_DISPATCH(StandardizeOnTarget)(from, means, deviations, clip, to);
}

void CopyMatrix(const float* from, int64_t from_stride, int64_t rows,
                int64_t columns, float* to, int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(MoveMatrixOnTarget)(/*adds=*/false, from, from_stride,
                                           rows, columns, to, to_stride);
}

void AddMatrix(const float* from, int64_t from_stride, int64_t rows,
               int64_t columns, float* to, int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(MoveMatrixOnTarget)(/*adds=*/true, from, from_stride,
                                           rows, columns, to, to_stride);
}

void WidenMatrix(const uint8_t* from, int64_t from_stride, int64_t rows,
                 int64_t columns, float* to, int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(WidenOnTarget)(from, from_stride, rows, columns, to,
                                      to_stride);
}

void Transpose(const float* from, int64_t from_stride, int64_t rows,
               int64_t columns, float* to, int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(TransposeOnTarget)(from, from_stride, rows, columns, to,
                                          to_stride);
}

}  // namespace tandem::internal::kernels
#endif
