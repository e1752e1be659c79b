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

// Two results that have both become NaN prove nothing, so a test that expects
// NaN says so.
enum class Nan : uint8_t { kFails, kMatchesNan };

// Shapes and dtypes must agree. Devices may differ.
testing::AssertionResult Near(const at::Tensor& actual,
                              const at::Tensor& expected, double absolute,
                              double relative = 0, Nan nan = Nan::kFails);
testing::AssertionResult Near(const TensorDict& actual,
                              const TensorDict& expected, double absolute,
                              double relative = 0, Nan nan = Nan::kFails);

template <typename T>
testing::AssertionResult Equal(const T& actual, const T& expected,
                               Nan nan = Nan::kFails) {
  return Near(actual, expected, 0, 0, nan);
}

// The keys of all tensors, such as "next/reward", sorted.
std::vector<std::string> KeysIn(const TensorDict& data);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_TENSORS_H_
