// Between tensors and C++'s own numbers.

#ifndef TANDEM_TENSORDICT_LAYOUT_NUMBERS_H_
#define TANDEM_TENSORDICT_LAYOUT_NUMBERS_H_

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {

inline at::Tensor Int64Scalar(int64_t value) {
  return at::scalar_tensor(value, at::kLong);
}

// A copy of any bytes, as a vector of uint8.
inline at::Tensor BytesAsTensor(std::string_view bytes) {
  at::Tensor tensor = at::empty({std::ssize(bytes)}, at::kByte);
  std::ranges::copy(bytes, static_cast<char*>(tensor.data_ptr()));
  return tensor;
}

inline std::string TensorAsBytes(const at::Tensor& tensor) {
  return std::string(BytesOf(tensor.cpu().contiguous()));
}

// The elements in row-major order, from any device and dtype.
template <typename T>
std::vector<T> ToVector(const at::Tensor& tensor) {
  const at::Tensor plain =
      tensor.detach().cpu().to(c10::CppTypeToScalarType<T>::value).contiguous();
  return {plain.const_data_ptr<T>(), plain.const_data_ptr<T>() + plain.numel()};
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_LAYOUT_NUMBERS_H_
