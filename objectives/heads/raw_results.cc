#include "tandem/objectives/heads/raw_results.h"

#include <ATen/EmptyTensor.h>

#include <initializer_list>
#include <utility>

namespace tandem::internal {

at::Tensor NewFloats(at::IntArrayRef shape) {
  return at::detail::empty_cpu(shape, at::kFloat);
}

TensorDict ScalarTerms::Of(
    std::initializer_list<std::pair<const char*, double>> terms) {
  if (values_.empty()) {
    for (const auto& [name, value] : terms)
      values_.push_back(all_.Set(name, NewFloats({}))[name].data_ptr<float>());
  }
  for (size_t i = 0; const auto& [name, value] : terms)
    *values_[i++] = static_cast<float>(value);
  return all_;
}

}  // namespace tandem::internal
