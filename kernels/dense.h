#ifndef TANDEM_KERNELS_DENSE_H_
#define TANDEM_KERNELS_DENSE_H_

#include <cstdint>

namespace tandem::internal::kernels {

// One dense layer's parameters, or their gradients. The weight is row-major
// [outputs, inputs].
struct Dense {
  int64_t inputs;
  int64_t outputs;
  float* weight;
  float* bias;

  bool operator==(const Dense&) const = default;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_DENSE_H_
