// Functions to differentiate, and finite differences as the reference.

#ifndef TANDEM_TESTS_MODULES_FUNC_DIFFERENCES_H_
#define TANDEM_TESTS_MODULES_FUNC_DIFFERENCES_H_

#include <ATen/core/grad_mode.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/stack.h>
#include <c10/core/InferenceMode.h>

#include <functional>
#include <latch>
#include <vector>

#include "tandem/modules/func/layer.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {

inline at::Tensor Point(at::IntArrayRef shape, double phase = 0) {
  return Counting(shape).to(at::kDouble).add(phase + 0.3).sin();
}

inline at::Tensor Sin(const at::Tensor& x) { return x.sin(); }
inline at::Tensor Layer(const at::Tensor& weight, const at::Tensor& x) {
  return weight.matmul(x).tanh();
}
inline at::Tensor Loss(const at::Tensor& weight, const at::Tensor& x) {
  return Layer(weight, x).square().sum();
}

// The Jacobian by central differences.
inline at::Tensor Differences(
    const std::function<at::Tensor(const at::Tensor&)>& function,
    const at::Tensor& x) {
  constexpr double kStep = 1e-6;
  std::vector<at::Tensor> columns;
  for (const at::Tensor& unit : at::eye(x.numel(), x.options()).unbind()) {
    const at::Tensor step = unit.view_as(x).mul(kStep);
    columns.push_back(
        function(x.add(step)).sub(function(x.sub(step))).div(2 * kStep));
  }
  std::vector<int64_t> shape = columns.front().sizes().vec();
  shape.insert(shape.end(), x.sizes().begin(), x.sizes().end());
  return at::stack(columns, -1).view(shape);
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_MODULES_FUNC_DIFFERENCES_H_
