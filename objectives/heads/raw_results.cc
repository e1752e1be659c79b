#include "tandem/objectives/heads/raw_results.h"

#include <ATen/EmptyTensor.h>

#include <initializer_list>
#include <utility>

namespace tandem::internal {

at::Tensor NewFloats(at::IntArrayRef shape) {
  return at::detail::empty_cpu(shape, at::kFloat);
}

TensorDict ScalarTerms(
    std::initializer_list<std::pair<const char*, double>> terms) {
  TensorDict all;
  for (const auto& [name, value] : terms) {
    const at::Tensor scalar = NewFloats({});
    *scalar.data_ptr<float>() = static_cast<float>(value);
    all.Set(name, scalar);
  }
  return all;
}

}  // namespace tandem::internal
