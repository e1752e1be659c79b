// Mlp: a multi-layer perceptron, as a torch::nn module.
//
//   Wrap(Mlp(4, {64, 64}, 2), {"observation"}, {"logits"})

#ifndef TANDEM_MODULES_MLP_H_
#define TANDEM_MODULES_MLP_H_

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ostream>
#include <utility>
#include <vector>

#include "tandem/modules/fused/mlp_layers.h"
#include "tandem/modules/members.h"

namespace tandem {

class MlpImpl;

namespace internal {
const MlpLayers& LayersOf(const MlpImpl& mlp);
}  // namespace internal

enum class Activation : uint8_t { kTanh, kRelu, kElu, kSilu, kGelu };

namespace internal {
constexpr kernels::Activation ForKernels(Activation activation) {
  return static_cast<kernels::Activation>(activation);
}
static_assert(ForKernels(Activation::kTanh) == kernels::Activation::kTanh &&
              ForKernels(Activation::kRelu) == kernels::Activation::kRelu &&
              ForKernels(Activation::kElu) == kernels::Activation::kElu &&
              ForKernels(Activation::kSilu) == kernels::Activation::kSilu &&
              ForKernels(Activation::kGelu) == kernels::Activation::kGelu);
}  // namespace internal

struct MlpOptions {
  // Applied after every layer but the last.
  Activation activation = Activation::kTanh;

  // By default layers are initialised as torch::nn::Linear is. If this is set,
  // biases are zero and weights orthogonal, with this gain in the last layer
  // and sqrt(2) in the others.
  std::optional<double> orthogonal_gain;

  // Puts a layer norm before each activation.
  bool layer_norm = false;
  // Applies the activation after the last layer too.
  bool activate_output = false;
};

// An MLP over the last dim. Its parameters are "0.weight", "0.bias", "1.weight"
// and so on, shaped as in torch::nn::Linear, and are drawn from libtorch's
// global generator. A layer norm adds "0.norm_weight" and "0.norm_bias".
//
// Float32 CPU inputs go through Tandem's kernels where those are faster, and
// all else through ATen.
class MlpImpl final : public torch::nn::Module {
 public:
  MlpImpl(int64_t inputs, const std::vector<int64_t>& hidden, int64_t outputs,
          const MlpOptions& options);

  // Not const, which torch::nn::Sequential could not hold.
  at::Tensor forward(const at::Tensor& input);

  void pretty_print(std::ostream& out) const override;

  TANDEM_MEMBERS(layers_.parameters);

 private:
  friend const internal::MlpLayers& internal::LayersOf(const MlpImpl& mlp);

  internal::MlpLayers layers_;
};

// Mlp(4, {64, 64}, 2)
class Mlp : public torch::nn::ModuleHolder<MlpImpl> {
 public:
  Mlp(int64_t inputs, const std::vector<int64_t>& hidden, int64_t outputs,
      const MlpOptions& options = {})
      : ModuleHolder(
            std::make_shared<MlpImpl>(inputs, hidden, outputs, options)) {}
  // NOLINTBEGIN(*-explicit-constructor)
  Mlp(std::nullptr_t) : ModuleHolder(nullptr) {}
  Mlp(std::shared_ptr<MlpImpl> module) : ModuleHolder(std::move(module)) {}
  // NOLINTEND(*-explicit-constructor)
};

}  // namespace tandem

#endif  // TANDEM_MODULES_MLP_H_
