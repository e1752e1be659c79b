#ifndef TANDEM_MODULES_CONV_NET_H_
#define TANDEM_MODULES_CONV_NET_H_

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <utility>
#include <vector>

#include "tandem/modules/members.h"
#include "tandem/modules/mlp.h"

namespace tandem {

// Kernel, stride and padding are the same in both directions.
struct ConvLayer {
  int64_t channels = 0;
  int64_t kernel = 3;
  int64_t stride = 1;
  int64_t padding = 0;
};

struct ConvNetOptions {
  std::vector<ConvLayer> layers;
  // The widths of dense layers that follow.
  std::vector<int64_t> dense;
  // Applied after every layer, the last included.
  Activation activation = Activation::kRelu;
  // Puts a layer norm, over the channels or the features, before each
  // activation.
  bool layer_norm = false;
  // Makes each of `layers` a stage of Espeholt et al., 2018: a convolution that
  // keeps the size, max-pooling over 3 by 3 with the layer's stride if that is
  // above 1, and two residual blocks of two such convolutions. `padding` is not
  // used, and kernels must be odd.
  bool residual = false;
};

// The Nature CNN (Mnih et al., 2015): three convolutions, and 512 features.
ConvNetOptions NatureDqn();

// Maps images, [*batch, channels, height, width], to features, [*batch,
// outputs]. A uint8 image is first scaled to [0, 1].
//
// Its parameters are "0.weight", "0.bias", "1.weight" and so on, shaped and
// initialised as in torch::nn::Conv2d and Linear. A layer norm adds
// "0.norm_weight" and "0.norm_bias".
class ConvNetImpl final : public torch::nn::Module {
 public:
  ConvNetImpl(std::vector<int64_t> image_shape, ConvNetOptions options);

  // Not const, which torch::nn::Sequential could not hold.
  at::Tensor forward(const at::Tensor& images);

  int64_t outputs() const { return outputs_; }

  void pretty_print(std::ostream& out) const override;

  TANDEM_MEMBERS(tensors_);

 private:
  void AddLayer(at::IntArrayRef weight_shape);
  // Both give the shape of their output.
  std::vector<int64_t> AddConvolution(const ConvLayer& layer,
                                      const std::vector<int64_t>& input);
  std::vector<int64_t> AddStage(const ConvLayer& layer,
                                const std::vector<int64_t>& input);
  size_t layers() const {
    return tensors_.size() / (options_.layer_norm ? 4 : 2);
  }

  std::vector<int64_t> image_shape_;
  ConvNetOptions options_;
  // Of each layer: the weight, the bias, and those of its layer norm.
  std::vector<at::Tensor> tensors_;
  int64_t outputs_;
};

// ConvNet({4, 84, 84}, NatureDqn())
class ConvNet : public torch::nn::ModuleHolder<ConvNetImpl> {
 public:
  ConvNet(at::IntArrayRef image_shape, const ConvNetOptions& options)
      : ModuleHolder(
            std::make_shared<ConvNetImpl>(image_shape.vec(), options)) {}

  // NOLINTBEGIN(*-explicit-constructor)
  ConvNet(std::nullptr_t) : ModuleHolder(nullptr) {}
  ConvNet(std::shared_ptr<ConvNetImpl> module)
      : ModuleHolder(std::move(module)) {}
  // NOLINTEND(*-explicit-constructor)
};

}  // namespace tandem

#endif  // TANDEM_MODULES_CONV_NET_H_
