#ifndef TANDEM_KERNELS_MATMUL_H_
#define TANDEM_KERNELS_MATMUL_H_

#include <cstdint>
#include <span>

namespace tandem::internal::kernels {

// So many rows of each layer stay in the cache.
inline constexpr int64_t kBlockRows = 64;

// The Highway target that this CPU runs, and the floats in one of its vectors.
int64_t DispatchedTarget();
int64_t VectorLanes();

// What is done to each element of a product before it is stored.
enum class Finish : uint8_t {
  kNothing,
  kRelu,
  // Times the activation's derivative where it gave `Product::activated`.
  kReluGradient,
  kTanhGradient,
};

// c = start + a b, for a of [rows, depth] and b of [depth, columns]. Strides
// count floats.
struct Product {
  int64_t rows;
  int64_t depth;
  // A multiple of VectorLanes(), and the row stride of b and c.
  int64_t columns;

  const float* a;
  int64_t a_row_stride;
  int64_t a_depth_stride;
  const float* b;
  float* c;

  // Null for zeros. A bias has the stride 0; to accumulate, pass c and
  // `columns`.
  const float* start = nullptr;
  int64_t start_stride = 0;

  Finish finish = Finish::kNothing;
  // Laid out as c.
  const float* activated = nullptr;
};

// Each element is summed in order of depth, so its bits depend neither on
// alignment nor on the other rows. Meant for operands that fit the level-2
// cache.
void Multiply(const Product& product);

// c[row][i] = bias[i] + the dot product of that row of a and of b. Both are
// row-major and `depth` wide, which is a multiple of VectorLanes(). It beats
// Multiply where c is narrower than a vector.
void MultiplyNarrow(const float* a, int64_t rows, int64_t depth, const float* b,
                    std::span<const float> bias, float* c);

// Adds each row of a row-major matrix to `sum`, whose size is a multiple of
// VectorLanes().
void AddRows(const float* matrix, int64_t rows, std::span<float> sum);

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_MATMUL_H_
