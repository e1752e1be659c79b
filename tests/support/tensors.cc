#include "tandem/tests/support/tensors.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace tandem::test {

at::Tensor Counting(at::IntArrayRef shape) {
  return at::arange(c10::multiply_integers(shape), at::kFloat).reshape(shape);
}

at::Tensor Floats(const std::vector<double>& values) {
  return at::tensor(values).to(at::kFloat);
}

at::Tensor Longs(const std::vector<int64_t>& values) {
  return at::tensor(values, at::kLong);
}

at::Tensor Bools(const std::vector<int64_t>& values) {
  return Longs(values).to(at::kBool);
}

testing::AssertionResult Near(const at::Tensor& actual,
                              const at::Tensor& expected, double absolute,
                              double relative, Nan nan) {
  if (!actual.defined()) return testing::AssertionFailure() << "undefined";
  if (actual.sizes() != expected.sizes() ||
      actual.dtype() != expected.dtype()) {
    return testing::AssertionFailure()
           << c10::str(actual.dtype(), actual.sizes(), " is not ",
                       expected.dtype(), expected.sizes());
  }
  const at::Tensor a = actual.detach().cpu().flatten();
  const at::Tensor b = expected.detach().cpu().flatten();
  if (a.equal(b)) return testing::AssertionSuccess();
  const at::Tensor close =
      a.isclose(b, relative, absolute, nan == Nan::kMatchesNan);
  if (close.all().item<bool>()) return testing::AssertionSuccess();
  const auto first = close.to(at::kInt).argmin().item<int64_t>();
  return testing::AssertionFailure()
         << "element " << first << " is " << a[first].item<double>() << ", not "
         << b[first].item<double>();
}

testing::AssertionResult Near(const TensorDict& actual,
                              const TensorDict& expected, double absolute,
                              double relative, Nan nan) {
  if (actual.batch_size() != expected.batch_size() ||
      KeysIn(actual) != KeysIn(expected)) {
    return testing::AssertionFailure() << actual << "\nis not\n" << expected;
  }
  for (const auto& [key, tensor] : expected.Leaves()) {
    testing::AssertionResult result =
        Near(actual[key], tensor, absolute, relative, nan);
    if (!result) return result << " in " << key;
  }
  return testing::AssertionSuccess();
}

std::vector<std::string> KeysIn(const TensorDict& data) {
  std::vector<std::string> keys;
  for (const auto& [key, tensor] : data.Leaves())
    keys.push_back(key.ToString());
  std::ranges::sort(keys);
  return keys;
}

}  // namespace tandem::test
