#include "tandem/modules/distributions.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace tandem {
namespace {

double HalfLogTwoPi() { return std::log(2 * std::numbers::pi) / 2; }

template <typename Draw>
at::Tensor Noise(at::IntArrayRef shape, at::TensorOptions options, Draw draw) {
  const at::Tensor noise = at::empty(shape, at::kFloat);
  std::generate_n(noise.data_ptr<float>(), noise.numel(), draw);
  return noise.to(options);
}

}  // namespace

CategoricalDistribution::CategoricalDistribution(const at::Tensor& logits)
    : logits_(logits) {
  TORCH_CHECK(logits.dim() > 0 && logits.size(-1) > 0,
              "logits need a last dim of categories, but have the shape ",
              logits.sizes());
  // With the categories first, ATen vectorises along the batch, which is far
  // longer.
  log_probabilities_ = logits.movedim(-1, 0).contiguous().log_softmax(0);
}

at::Tensor CategoricalDistribution::Sample(Rng& rng) const {
  // In at least float32: narrower noise would round up to 1.
  const at::ScalarType dtype =
      at::promoteTypes(logits_.scalar_type(), at::kFloat);
  const at::Tensor cumulative =
      log_probabilities_.detach().to(dtype).exp().cumsum(0);
  const at::Tensor total = cumulative.select(0, -1);
  const at::Tensor point = Noise(total.sizes(), total.options(), [&] {
                             return rng.Uniform();
                           }).mul(total);
  return cumulative.slice(0, 0, -1).le(point).sum(0);
}

at::Tensor CategoricalDistribution::Mode() const { return logits_.argmax(-1); }

at::Tensor CategoricalDistribution::LogProb(const at::Tensor& action) const {
  const at::IntArrayRef batch = log_probabilities_.sizes().slice(1);
  TORCH_CHECK(action.sizes() == batch,
              "a categorical action must have the shape ", batch, ", not ",
              action.sizes());
  return log_probabilities_.gather(0, action.unsqueeze(0)).squeeze(0);
}

at::Tensor CategoricalDistribution::Entropy() const {
  const at::Tensor finite =
      log_probabilities_.masked_fill(log_probabilities_.isneginf(), 0);
  return log_probabilities_.exp().mul(finite).sum(0).neg();
}

NormalDistribution::NormalDistribution(at::Tensor loc, const at::Tensor& scale)
    : loc_(std::move(loc)), scale_(scale.expand_as(loc_)) {
  TORCH_CHECK(loc_.dim() > 0,
              "a normal's location needs a last dim of action elements");
}

at::Tensor NormalDistribution::Sample(Rng& rng) const {
  return loc_.addcmul(scale_, Noise(loc_.sizes(), loc_.options(),
                                    [&] { return rng.Normal(); }));
}

at::Tensor NormalDistribution::LogProb(const at::Tensor& action) const {
  TORCH_CHECK(action.sizes() == loc_.sizes(), "the action must have the shape ",
              loc_.sizes(), ", not ", action.sizes());
  const at::Tensor standard = action.sub(loc_).div(scale_);
  return standard.square()
      .mul(-0.5)
      .sub(scale_.log())
      .sub(HalfLogTwoPi())
      .sum(-1);
}

at::Tensor NormalDistribution::Entropy() const {
  return scale_.log().add(HalfLogTwoPi() + 0.5).sum(-1);
}

}  // namespace tandem
