// Layers that libtorch cannot map, or maps slowly or wrongly. Inside a
// transform, and nowhere else, these stand in for them.

#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d_native.h>
#include <ATen/ops/conv3d_native.h>
#include <ATen/ops/conv_transpose2d_native.h>
#include <ATen/ops/conv_transpose3d_native.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>
#include <torch/library.h>

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "tandem/modules/func/cells.h"

namespace tandem::internal {
namespace {

using at::Tensor;
using Bias = std::optional<Tensor>;

Tensor GruStep(const Tensor& input, const Tensor& state,
               const Tensor& input_weight, const Tensor& state_weight,
               const Bias& input_bias, const Bias& state_bias) {
  return GruCell(at::linear(input, input_weight, input_bias),
                 at::linear(state, state_weight, state_bias), state);
}

std::tuple<Tensor, Tensor> LstmStep(const Tensor& input, at::TensorList states,
                                    const Tensor& input_weight,
                                    const Tensor& state_weight,
                                    const Bias& input_bias,
                                    const Bias& state_bias) {
  TORCH_CHECK(states.size() == 2, "an LSTM needs two states, not ",
              states.size());
  return LstmCell(at::linear(input, input_weight, input_bias),
                  at::linear(states[0], state_weight, state_bias), states[1]);
}

// One layer in one direction. `weights` are those of the input and the state,
// then perhaps their biases, then perhaps an LSTM's projection. Leaves the last
// states in `states`.
Tensor Sweep(const Tensor& input, int64_t time_dim, bool backwards,
             at::TensorList weights, std::vector<Tensor>& states) {
  const auto bias = [&](size_t i) {
    return weights.size() >= 4 ? Bias(weights[2 + i]) : std::nullopt;
  };
  std::vector<Tensor> steps =
      at::linear(input, weights[0], bias(0)).unbind(time_dim);
  for (size_t i = 0; i < steps.size(); ++i) {
    Tensor& step = steps[backwards ? steps.size() - 1 - i : i];
    const Tensor from_state = at::linear(states[0], weights[1], bias(1));
    if (states.size() == 1) {
      states[0] = GruCell(step, from_state, states[0]);
    } else {
      std::tie(states[0], states[1]) = LstmCell(step, from_state, states[1]);
      if (weights.size() % 2 == 1)
        states[0] = at::linear(states[0], weights.back());
    }
    step = states[0];
  }
  return at::stack(steps, time_dim);
}

// Returns the output, then the last value of each state.
std::vector<Tensor> Layers(Tensor data, at::TensorList first_states,
                           at::TensorList weights, int64_t layers,
                           double dropout, bool bidirectional,
                           bool batch_first) {
  const int64_t directions = bidirectional ? 2 : 1;
  const size_t each = weights.size() / (layers * directions);
  std::vector<std::vector<Tensor>> last_states(first_states.size());
  for (int64_t layer = 0; layer < layers; ++layer) {
    if (layer > 0 && dropout > 0)
      data = at::dropout(data, dropout, /*train=*/true);
    std::vector<Tensor> outputs;
    for (int64_t direction = 0; direction < directions; ++direction) {
      const int64_t sweep = layer * directions + direction;
      std::vector<Tensor> states;
      for (const Tensor& first : first_states) states.push_back(first[sweep]);
      outputs.push_back(Sweep(data, batch_first ? 1 : 0, direction == 1,
                              weights.slice(sweep * each, each), states));
      for (size_t i = 0; i < states.size(); ++i)
        last_states[i].push_back(states[i]);
    }
    data = at::cat(outputs, -1);
  }
  std::vector<Tensor> results = {data};
  for (const std::vector<Tensor>& states : last_states)
    results.push_back(at::stack(states));
  return results;
}

std::tuple<Tensor, Tensor> GruSequence(const Tensor& input, const Tensor& state,
                                       at::TensorList weights,
                                       bool /*has_biases*/, int64_t layers,
                                       double dropout, bool train,
                                       bool bidirectional, bool batch_first) {
  const std::vector<Tensor> results =
      Layers(input, state, weights, layers, train ? dropout : 0, bidirectional,
             batch_first);
  return {results[0], results[1]};
}

std::tuple<Tensor, Tensor, Tensor> LstmSequence(
    const Tensor& input, at::TensorList states, at::TensorList weights,
    bool /*has_biases*/, int64_t layers, double dropout, bool train,
    bool bidirectional, bool batch_first) {
  TORCH_CHECK(states.size() == 2, "an LSTM needs two states, not ",
              states.size());
  const std::vector<Tensor> results =
      Layers(input, states, weights, layers, train ? dropout : 0, bidirectional,
             batch_first);
  return {results[0], results[1], results[2]};
}

// One number stands for all spatial dims. The batching rule counts the dims by
// the strides, and would add the bias along the wrong one.
std::vector<c10::SymInt> ForEachDim(c10::SymIntArrayRef values, size_t dims) {
  return values.size() == 1 ? std::vector(dims, values.front()) : values.vec();
}

template <auto kNative, size_t kDims>
Tensor Convolution(const Tensor& input, const Tensor& weight, const Bias& bias,
                   c10::SymIntArrayRef stride, c10::SymIntArrayRef padding,
                   c10::SymIntArrayRef dilation, c10::SymInt groups) {
  return kNative(input, weight, bias, ForEachDim(stride, kDims),
                 ForEachDim(padding, kDims), ForEachDim(dilation, kDims),
                 std::move(groups));
}

template <auto kNative, size_t kDims>
Tensor Transposed(const Tensor& input, const Tensor& weight, const Bias& bias,
                  c10::SymIntArrayRef stride, c10::SymIntArrayRef padding,
                  c10::SymIntArrayRef output_padding, c10::SymInt groups,
                  c10::SymIntArrayRef dilation) {
  return kNative(input, weight, bias, ForEachDim(stride, kDims),
                 ForEachDim(padding, kDims), ForEachDim(output_padding, kDims),
                 std::move(groups), ForEachDim(dilation, kDims));
}

TORCH_LIBRARY_IMPL(aten, FuncTorchDynamicLayerFrontMode, library) {
  library.impl("conv2d", Convolution<at::native::conv2d_symint, 2>);
  library.impl("conv3d", Convolution<at::native::conv3d_symint, 3>);
  library.impl("conv_transpose2d.input",
               Transposed<at::native::conv_transpose2d_symint, 2>);
  library.impl("conv_transpose3d.input",
               Transposed<at::native::conv_transpose3d_symint, 3>);
  library.impl("gru_cell", GruStep);
  library.impl("lstm_cell", LstmStep);
  library.impl("gru.input", GruSequence);
  library.impl("lstm.input", LstmSequence);
}

}  // namespace
}  // namespace tandem::internal
