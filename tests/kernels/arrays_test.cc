#include "tandem/kernels/arrays.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/tests/support/kernel_paths.h"

namespace tandem::internal::kernels {
namespace {

std::vector<float> Counting(size_t size) {
  std::vector<float> values(size);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

TEST(Arrays, AddAndMoveEveryElementAndNoOther) {
  test::OnEveryInstructionSet([] {
    const std::vector<float> from = Counting(40);
    for (size_t size = 0; size < from.size(); ++size) {
      std::vector<float> sum(from.size(), 8);
      std::vector<float> moved = sum;
      AddScaled(0.25F, from.data(), {sum.data(), size});
      MoveTowards(0.25F, from.data(), {moved.data(), size});
      for (size_t i = 0; i < from.size(); ++i) {
        ASSERT_EQ(sum[i], i < size ? 8 + from[i] / 4 : 8);
        ASSERT_EQ(moved[i], i < size ? 6 + from[i] / 4 : 8);
      }
    }
  });
}

TEST(Arrays, StandardizeRowsOfAnyWidthAndKeepNan) {
  std::vector<float> from = Counting(400);
  from[2] = NAN;
  std::vector<float> deviations = Counting(40);
  for (float& deviation : deviations) deviation += 0.5F;
  const std::vector<float> means(from.begin() + 30, from.begin() + 70);
  test::OnEveryInstructionSet([&] {
    for (const size_t columns : {1, 3, 4, 7, 16, 35}) {
      for (const size_t rows : {0, 1, 5, 11}) {
        std::vector<float> to(from.size(), 99);
        Standardize(from.data(), std::span(means).first(columns),
                    deviations.data(), 20, std::span(to).first(rows * columns));
        for (size_t i = 0; i < to.size(); ++i) {
          const float x =
              (from[i] - means[i % columns]) / deviations[i % columns];
          const float right =
              i < rows * columns ? std::clamp(x, -20.0F, 20.0F) : 99;
          ASSERT_TRUE(std::isnan(right) ? std::isnan(to[i]) : to[i] == right)
              << i << " of " << rows << " x " << columns;
        }
      }
    }
  });
}

TEST(Arrays, TransposeAnyShapeBetweenWiderMatrices) {
  constexpr int64_t kFromStride = 23;
  constexpr int64_t kToStride = 22;
  const std::vector<float> from = Counting(kFromStride * kToStride);
  test::OnEveryInstructionSet([&] {
    for (const int64_t rows : {1, 4, 7, 16, 21}) {
      for (const int64_t columns : {1, 3, 8, 22}) {
        std::vector<float> to(from.size(), -1);
        Transpose(from.data(), kFromStride, rows, columns, to.data(),
                  kToStride);
        for (int64_t i = 0; i < std::ssize(to); ++i) {
          const int64_t row = i % kToStride;
          const int64_t column = i / kToStride;
          ASSERT_EQ(to[i], row < rows && column < columns
                               ? from[row * kFromStride + column]
                               : -1);
        }
      }
    }
  });
}

}  // namespace
}  // namespace tandem::internal::kernels
