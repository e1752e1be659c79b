#include "tandem/modules/conv_net.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/fused/conv_node.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

constexpr int kResidualBlocks = 2;

// Applies a ConvNet's layers one after the other.
class LayerWalk {
 public:
  LayerWalk(const std::vector<at::Tensor>& tensors,
            const ConvNetOptions& options)
      : next_(tensors.begin()), options_(options) {}

  // Bytes count as 255ths. Dividing the weight is far less work than dividing
  // the images.
  at::Tensor Convolve(const at::Tensor& x, int64_t stride, int64_t padding,
                      bool activated = false) {
    const at::Tensor& weight = *next_++;
    const bool fused = activated && !options_.layer_norm &&
                       options_.activation == Activation::kRelu;
    at::Tensor y = internal::Convolve(
        {.weight = x.scalar_type() == at::kByte ? weight.div(255) : weight,
         .bias = *next_++,
         .stride = stride,
         .padding = padding,
         .relu = fused},
        x);
    if (options_.layer_norm) y = Normalize(y.movedim(1, -1)).movedim(-1, 1);
    return activated && !fused ? ActivateOwn(y) : y;
  }

  at::Tensor Stage(const at::Tensor& input, const ConvLayer& layer) {
    const int64_t padding = layer.kernel / 2;
    at::Tensor x = Convolve(input, 1, padding);
    if (layer.stride > 1) x = at::max_pool2d(x, 3, layer.stride, 1);
    for (int block = 0; block < kResidualBlocks; ++block) {
      const at::Tensor inner = Convolve(internal::Activated(activation(), x), 1,
                                        padding, /*activated=*/true);
      x = x.add(Convolve(inner, 1, padding));
    }
    return x;
  }

  at::Tensor Dense(const at::Tensor& x) {
    const at::Tensor& weight = *next_++;
    const at::Tensor y = at::linear(x.flatten(1), weight, *next_++);
    return options_.layer_norm ? Normalize(y) : y;
  }

  at::Tensor ActivateOwn(const at::Tensor& x) const {
    return internal::ActivatedOwn(activation(), x);
  }

 private:
  internal::kernels::Activation activation() const {
    return internal::ForKernels(options_.activation);
  }

  at::Tensor Normalize(const at::Tensor& x) {
    const at::Tensor& weight = *next_++;
    return at::layer_norm(x, weight.sizes(), weight, *next_++);
  }

  std::vector<at::Tensor>::const_iterator next_;
  const ConvNetOptions& options_;
};

}  // namespace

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
  for (const ConvLayer& layer : options_.layers) {
    const auto [channels, kernel, stride, padding] = layer;
    TORCH_CHECK(channels > 0 && kernel > 0 && stride > 0 && padding >= 0,
                "layer ", layers(), " of a ConvNet cannot have ", channels,
                " channels, kernel ", kernel, ", stride ", stride,
                " and padding ", padding);
    shape = options_.residual ? AddStage(layer, shape)
                              : AddConvolution(layer, shape);
  }
  outputs_ = c10::multiply_integers(shape);
  for (const int64_t width : options_.dense) {
    TORCH_CHECK(width > 0, "layer ", layers(), " of a ConvNet cannot have ",
                width, " outputs");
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

  LayerWalk walk(tensors_, options_);
  for (const ConvLayer& layer : options_.layers) {
    x = options_.residual
            ? walk.Stage(x, layer)
            : walk.Convolve(x, layer.stride, layer.padding, /*activated=*/true);
  }
  if (options_.residual) x = walk.ActivateOwn(x);
  for (size_t i = 0; i < options_.dense.size(); ++i)
    x = walk.ActivateOwn(walk.Dense(x));
  return x.reshape(internal::ReplacePrefix({outputs_}, 0, batch));
}

void ConvNetImpl::pretty_print(std::ostream& out) const {
  out << name() << "(image=" << at::IntArrayRef(image_shape_)
      << ", outputs=" << outputs_ << ", "
      << internal::NameOf(internal::ForKernels(options_.activation)) << ")";
}

std::vector<int64_t> ConvNetImpl::AddConvolution(
    const ConvLayer& layer, const std::vector<int64_t>& input) {
  const auto [channels, kernel, stride, padding] = layer;
  TORCH_CHECK(kernel <= std::min(input[1], input[2]) + 2 * padding, "layer ",
              layers(), " of a ConvNet has a kernel of ", kernel,
              ", but its input is only ", input[1], " by ", input[2],
              "; images have their channels first, and padding enlarges them");
  AddLayer({channels, input[0], kernel, kernel});
  return {channels, (input[1] + 2 * padding - kernel) / stride + 1,
          (input[2] + 2 * padding - kernel) / stride + 1};
}

std::vector<int64_t> ConvNetImpl::AddStage(const ConvLayer& layer,
                                           const std::vector<int64_t>& input) {
  const auto [channels, kernel, stride, padding] = layer;
  TORCH_CHECK(kernel % 2 == 1, "a residual stage needs an odd kernel, not ",
              kernel);
  for (int i = 0; i <= 2 * kResidualBlocks; ++i)
    AddLayer({channels, i == 0 ? input[0] : channels, kernel, kernel});
  return {channels, (input[1] - 1) / stride + 1, (input[2] - 1) / stride + 1};
}

void ConvNetImpl::AddLayer(at::IntArrayRef weight_shape) {
  const auto layer = register_module(
      std::to_string(layers()),
      std::make_shared<Module>(
          c10::str(weight_shape.size() == 2 ? "Dense" : "Conv", weight_shape)));
  const double bound =
      1 / std::sqrt(c10::multiply_integers(weight_shape.slice(1)));
  tensors_.push_back(layer->register_parameter(
      "weight", at::empty(weight_shape).uniform_(-bound, bound)));
  tensors_.push_back(layer->register_parameter(
      "bias", at::empty({weight_shape.front()}).uniform_(-bound, bound)));
  if (!options_.layer_norm) return;
  tensors_.push_back(layer->register_parameter(
      "norm_weight", at::ones({weight_shape.front()})));
  tensors_.push_back(layer->register_parameter(
      "norm_bias", at::zeros({weight_shape.front()})));
}

}  // namespace tandem
