#include "tandem/modules/conv_net.h"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/layout/layout.h"

namespace tandem {

ConvNetOptions NatureDqn() {
  return {.layers = {{.channels = 32, .kernel = 8, .stride = 4},
                     {.channels = 64, .kernel = 4, .stride = 2},
                     {.channels = 64, .kernel = 3}},
          .dense = {512}};
}

ConvNetImpl::ConvNetImpl(std::vector<int64_t> image_shape,
                         ConvNetOptions options)
    : Module("tandem::ConvNet"),
      image_shape_(std::move(image_shape)),
      options_(std::move(options)) {
  TORCH_CHECK(image_shape_.size() == 3 && std::ranges::min(image_shape_) > 0,
              "a ConvNet needs the shape [channels, height, width], not ",
              at::IntArrayRef(image_shape_));
  TORCH_CHECK(!options_.layers.empty(), "a ConvNet needs at least one layer");
  std::vector<int64_t> shape = image_shape_;
  for (const auto& [channels, kernel, stride, padding] : options_.layers) {
    const size_t number = tensors_.size() / 2;
    TORCH_CHECK(channels > 0 && kernel > 0 && stride > 0 && padding >= 0,
                "layer ", number, " of a ConvNet cannot have ", channels,
                " channels, kernel ", kernel, ", stride ", stride,
                " and padding ", padding);
    TORCH_CHECK(kernel <= std::min(shape[1], shape[2]) + 2 * padding, "layer ",
                number, " of a ConvNet has a kernel of ", kernel,
                ", but its input is only ", shape[1], " by ", shape[2],
                "; images have their channels first");
    AddLayer({channels, shape[0], kernel, kernel});
    shape = {channels, (shape[1] + 2 * padding - kernel) / stride + 1,
             (shape[2] + 2 * padding - kernel) / stride + 1};
  }
  outputs_ = c10::multiply_integers(shape);
  for (const int64_t width : options_.dense) {
    TORCH_CHECK(width > 0, "layer ", tensors_.size() / 2,
                " of a ConvNet cannot have ", width, " outputs");
    AddLayer({width, std::exchange(outputs_, width)});
  }
}

at::Tensor ConvNetImpl::forward(const at::Tensor& images) {
  const int64_t batch_dims = images.dim() - 3;
  TORCH_CHECK(batch_dims >= 0 && images.sizes().slice(batch_dims) ==
                                     at::IntArrayRef(image_shape_),
              "the ConvNet takes images of shape ",
              at::IntArrayRef(image_shape_), ", but its input has the shape ",
              images.sizes());
  const at::IntArrayRef batch = images.sizes().slice(0, batch_dims);
  at::Tensor x = images.reshape(internal::ReplacePrefix(
      image_shape_, 0, {c10::multiply_integers(batch)}));
  if (x.scalar_type() == at::kByte)
    x = x.to(tensors_.front().scalar_type()).div(255);

  for (size_t i = 0; 2 * i < tensors_.size(); ++i) {
    const at::Tensor& weight = tensors_[2 * i];
    const at::Tensor& bias = tensors_[2 * i + 1];
    if (i < options_.layers.size()) {
      x = at::conv2d(x, weight, bias, options_.layers[i].stride,
                     options_.layers[i].padding);
    } else {
      x = at::linear(x.flatten(1), weight, bias);
    }
    x = options_.activation == Activation::kTanh ? x.tanh() : x.relu();
  }
  return x.reshape(internal::ReplacePrefix({outputs_}, 0, batch));
}

void ConvNetImpl::pretty_print(std::ostream& out) const {
  out << name() << "(image=" << at::IntArrayRef(image_shape_)
      << ", outputs=" << outputs_
      << (options_.activation == Activation::kTanh ? ", tanh)" : ", relu)");
}

void ConvNetImpl::AddLayer(at::IntArrayRef weight_shape) {
  const auto layer = register_module(
      std::to_string(tensors_.size() / 2),
      std::make_shared<Module>(
          c10::str(weight_shape.size() == 2 ? "Dense" : "Conv", weight_shape)));
  const double bound =
      1 / std::sqrt(c10::multiply_integers(weight_shape.slice(1)));
  tensors_.push_back(layer->register_parameter(
      "weight", at::empty(weight_shape).uniform_(-bound, bound)));
  tensors_.push_back(layer->register_parameter(
      "bias", at::empty({weight_shape.front()}).uniform_(-bound, bound)));
}

}  // namespace tandem
