// Making and comparing tensors in tests.

#ifndef TANDEM_TESTS_SUPPORT_TENSORS_H_
#define TANDEM_TESTS_SUPPORT_TENSORS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::test {

// 0, 1, 2, ... as float32.
at::Tensor Counting(at::IntArrayRef shape);

at::Tensor Floats(const std::vector<double>& values);
at::Tensor Longs(const std::vector<int64_t>& values);
at::Tensor Bools(const std::vector<int64_t>& values);

// Shapes and dtypes must agree, and NaN is near only to NaN. Devices may
// differ.
testing::AssertionResult Near(const at::Tensor& actual,
                              const at::Tensor& expected, double absolute,
                              double relative = 0);
testing::AssertionResult Near(const TensorDict& actual,
                              const TensorDict& expected, double absolute,
                              double relative = 0);

template <typename T>
testing::AssertionResult Equal(const T& actual, const T& expected) {
  return Near(actual, expected, 0);
}

// The keys of all tensors, such as "next/reward", sorted.
std::vector<std::string> KeysIn(const TensorDict& data);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_TENSORS_H_
