// The inside of a NonTensor, for the operations in this package.

#ifndef TANDEM_TENSORDICT_CORE_NON_TENSOR_OPS_H_
#define TANDEM_TENSORDICT_CORE_NON_TENSOR_OPS_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/non_tensor.h"

namespace tandem::internal {

struct NonTensorAccess {
  using Coded = NonTensor::Coded;

  static const Coded& CodeOf(const NonTensor& values) { return values.coded_; }
  static NonTensor FromCode(Coded coded) { return NonTensor(std::move(coded)); }
};

// Applies an operation on tensors, such as at::stack, to values. `function`
// gets a tensor for each part, and may only rearrange their elements.
NonTensor Combine(std::span<const NonTensor> parts,
                  const std::function<at::Tensor(at::TensorList)>& function);

// As Combine for one part, which must give this shape. It costs nothing if
// there is only one value.
NonTensor Rearranged(
    const NonTensor& values, at::IntArrayRef shape,
    const std::function<at::Tensor(const at::Tensor&)>& function);

// Repeats each value along the dims that `shape` has after those of `values`.
NonTensor SpreadOver(const NonTensor& values, at::IntArrayRef shape);

// A bool tensor, by broadcasting.
at::Tensor EqualElements(const NonTensor& a, const NonTensor& b);

// From texts that may repeat, and picks that are checked.
NonTensor FromTexts(const std::vector<std::string>& texts,
                    const at::Tensor& picks);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_NON_TENSOR_OPS_H_
