// The operators that libtorch leaves to each device, for those of
// test_device.h.

#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <torch/library.h>

#include <array>
#include <optional>
#include <tuple>

#include "tandem/modules/func/cells.h"

namespace tandem::test {
namespace {

using at::IntArrayRef;
using at::Tensor;
using Bias = std::optional<Tensor>;

Tensor OnHost(const Tensor& tensor, const Tensor& first) {
  TORCH_CHECK(tensor.device() == first.device(),
              "a convolution got tensors on both ", first.device(), " and ",
              tensor.device());
  return tensor.cpu();
}

Tensor Convolution(const Tensor& input, const Tensor& weight, const Bias& bias,
                   IntArrayRef stride, IntArrayRef padding,
                   IntArrayRef dilation, bool transposed,
                   IntArrayRef output_padding, int64_t groups) {
  const Tensor given = bias.value_or(Tensor());
  return at::convolution(input.cpu(), OnHost(weight, input),
                         given.defined() ? OnHost(given, input) : given, stride,
                         padding, dilation, transposed, output_padding, groups)
      .to(input.device());
}

std::tuple<Tensor, Tensor, Tensor> ConvolutionBackward(
    const Tensor& gradient, const Tensor& input, const Tensor& weight,
    IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation,
    bool transposed, IntArrayRef output_padding, int64_t groups,
    std::array<bool, 3> wanted) {
  const auto [to_input, to_weight, to_bias] = at::convolution_backward(
      OnHost(gradient, input), input.cpu(), OnHost(weight, input),
      IntArrayRef(gradient.sizes()[1]), stride, padding, dilation, transposed,
      output_padding, groups, wanted);
  const auto back = [&](const Tensor& tensor) {
    return tensor.defined() ? tensor.to(input.device()) : tensor;
  };
  return {back(to_input), back(to_weight), back(to_bias)};
}

Tensor Biased(const Tensor& gates, const Bias& bias) {
  const Tensor given = bias.value_or(Tensor());
  return given.defined() ? gates.add(given) : gates;
}

// The last result of each is a workspace for a fused backward pass, which these
// do without.

std::tuple<Tensor, Tensor> GruCell(const Tensor& from_input,
                                   const Tensor& from_state,
                                   const Tensor& state, const Bias& input_bias,
                                   const Bias& state_bias) {
  return {internal::GruCell(Biased(from_input, input_bias),
                            Biased(from_state, state_bias), state),
          Tensor()};
}

std::tuple<Tensor, Tensor, Tensor> LstmCell(const Tensor& from_input,
                                            const Tensor& from_state,
                                            const Tensor& cell,
                                            const Bias& input_bias,
                                            const Bias& state_bias) {
  return std::tuple_cat(
      internal::LstmCell(Biased(from_input, input_bias),
                         Biased(from_state, state_bias), cell),
      std::tuple(Tensor()));
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("convolution_overrideable", Convolution);
  library.impl("convolution_backward_overrideable", ConvolutionBackward);
}

TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, library) {
  library.impl("_thnn_fused_gru_cell", GruCell);
  library.impl("_thnn_fused_lstm_cell", LstmCell);
}

}  // namespace
}  // namespace tandem::test
