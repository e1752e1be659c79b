// Operators of common losses that libtorch can map, or differentiate forwards,
// only with help from Python. Inside a transform, and nowhere else, these stand
// in for them.

#include <ATen/core/Reduction.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cross_entropy_loss_native.h>
#include <ATen/ops/layer_norm_native.h>
#include <ATen/ops/nll_loss_native.h>
#include <ATen/ops/nll_loss_nd_native.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/where.h>
#include <torch/library.h>

#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

namespace tandem::internal {
namespace {

using at::Tensor;
using Optional = std::optional<Tensor>;

bool IsGiven(const Optional& tensor) {
  return tensor.has_value() && tensor->defined();
}

Tensor Reduced(const Tensor& losses, int64_t reduction) {
  if (reduction == at::Reduction::None) return losses;
  return reduction == at::Reduction::Mean ? losses.mean() : losses.sum();
}

Tensor MseLoss(const Tensor& input, const Tensor& target, int64_t reduction) {
  return Reduced(input.sub(target).square(), reduction);
}

Tensor HuberLoss(const Tensor& input, const Tensor& target, int64_t reduction,
                 double delta) {
  TORCH_CHECK(delta > 0, "a Huber loss needs a positive delta, not ", delta);
  const Tensor error = input.sub(target);
  const Tensor size = error.abs();
  return Reduced(at::where(size.lt(delta), error.square().mul(0.5),
                           size.sub(delta / 2).mul(delta)),
                 reduction);
}

Tensor SmoothL1Loss(const Tensor& input, const Tensor& target,
                    int64_t reduction, double beta) {
  return beta == 0 ? Reduced(input.sub(target).abs(), reduction)
                   : HuberLoss(input, target, reduction, beta).div(beta);
}

// Returns the loss and the total weight.
std::tuple<Tensor, Tensor> NllLoss(const Tensor& input, const Tensor& target,
                                   const Optional& class_weights,
                                   int64_t reduction, int64_t ignored) {
  TORCH_CHECK(input.dim() > 0 &&
                  target.sizes() == input.sizes().slice(0, input.dim() - 1),
              "log-probabilities of shape ", input.sizes(),
              " cannot have targets of shape ", target.sizes());
  const Tensor skipped = target.eq(ignored);
  const Tensor index =
      target.masked_fill(skipped, 0).to(at::kLong).unsqueeze(-1);
  const auto picked = [&](const Tensor& values) {
    return values.gather(-1, index).squeeze(-1).masked_fill(skipped, 0);
  };
  const Tensor weights = picked(
      IsGiven(class_weights) ? class_weights.value_or(Tensor()).expand_as(input)
                             : at::ones_like(input));
  const Tensor losses = picked(input).mul(weights).neg();
  const Tensor total = weights.sum();
  return {reduction == at::Reduction::Mean ? losses.sum().div(total)
                                           : Reduced(losses, reduction),
          total};
}

Tensor SoftmaxBackward(const Tensor& gradient, const Tensor& output,
                       int64_t dim, at::ScalarType dtype) {
  const Tensor product = gradient.mul(output);
  return product.sub(output.mul(product.sum(dim, /*keepdim=*/true))).to(dtype);
}

Tensor LogSoftmaxBackward(const Tensor& gradient, const Tensor& output,
                          int64_t dim, at::ScalarType dtype) {
  return gradient.sub(output.exp().mul(gradient.sum(dim, /*keepdim=*/true)))
      .to(dtype);
}

// Returns the output, the mean and the inverse of the standard deviation.
std::tuple<Tensor, Tensor, Tensor> LayerNorm(const Tensor& input,
                                             at::IntArrayRef shape,
                                             const Optional& weight,
                                             const Optional& bias,
                                             double epsilon) {
  const int64_t first = input.dim() - std::ssize(shape);
  TORCH_CHECK(
      !shape.empty() && first >= 0 && input.sizes().slice(first) == shape,
      "a layer norm over ", shape, " cannot take the shape ", input.sizes());
  std::vector<int64_t> dims(shape.size());
  std::iota(dims.begin(), dims.end(), first);
  const Tensor wide =
      input.to(at::promoteTypes(input.scalar_type(), at::kFloat));
  const Tensor mean = wide.mean(dims, /*keepdim=*/true);
  const Tensor centred = wide.sub(mean);
  const Tensor inverse =
      centred.square().mean(dims, /*keepdim=*/true).add(epsilon).rsqrt();
  Tensor output = centred.mul(inverse);
  if (IsGiven(weight)) output = output.mul(weight.value_or(Tensor()));
  if (IsGiven(bias)) output = output.add(bias.value_or(Tensor()));
  return {output.to(input.scalar_type()), mean, inverse};
}

TORCH_LIBRARY_IMPL(aten, FuncTorchDynamicLayerFrontMode, library) {
  library.impl("mse_loss", MseLoss);
  library.impl("huber_loss", HuberLoss);
  library.impl("smooth_l1_loss", SmoothL1Loss);
  library.impl("nll_loss_forward", NllLoss);
  library.impl("_softmax_backward_data", SoftmaxBackward);
  library.impl("_log_softmax_backward_data", LogSoftmaxBackward);
  library.impl("native_layer_norm", LayerNorm);

  // These call the ones above. Left to themselves they would do so only once
  // they are inside the transform's own layer, past this one.
  library.impl("cross_entropy_loss", at::native::cross_entropy_loss_symint);
  library.impl("nll_loss_nd", at::native::nll_loss_nd_symint);
  library.impl("nll_loss", at::native::nll_loss_symint);
  library.impl("layer_norm", at::native::layer_norm_symint);
}

}  // namespace
}  // namespace tandem::internal
