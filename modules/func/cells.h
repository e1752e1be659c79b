// Recurrent cells in plain operators, which every transform and device
// supports. Gates are in libtorch's order.
//
// `from_input` and `from_state` are the two linear maps that feed the gates,
// with their biases.

#ifndef TANDEM_MODULES_FUNC_CELLS_H_
#define TANDEM_MODULES_FUNC_CELLS_H_

#include <ATen/core/Tensor.h>

#include <tuple>
#include <vector>

namespace tandem::internal {

inline at::Tensor GruCell(const at::Tensor& from_input,
                          const at::Tensor& from_state,
                          const at::Tensor& state) {
  const std::vector<at::Tensor> input = from_input.chunk(3, -1);
  const std::vector<at::Tensor> recurrent = from_state.chunk(3, -1);
  const at::Tensor reset = input[0].add(recurrent[0]).sigmoid();
  const at::Tensor keep = input[1].add(recurrent[1]).sigmoid();
  const at::Tensor candidate = input[2].add(reset.mul(recurrent[2])).tanh();
  return candidate.add(keep.mul(state.sub(candidate)));
}

// Returns the new hidden and cell states.
inline std::tuple<at::Tensor, at::Tensor> LstmCell(const at::Tensor& from_input,
                                                   const at::Tensor& from_state,
                                                   const at::Tensor& cell) {
  const std::vector<at::Tensor> gates = from_input.add(from_state).chunk(4, -1);
  const at::Tensor next =
      gates[1].sigmoid().mul(cell).add(gates[0].sigmoid().mul(gates[2].tanh()));
  return {gates[3].sigmoid().mul(next.tanh()), next};
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_FUNC_CELLS_H_
