#include "tandem/kernels/arrays.h"

#include <cstdint>
#include <numeric>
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
