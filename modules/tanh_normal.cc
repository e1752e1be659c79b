// TanhNormalDistribution.

#include <ATen/ops/linspace.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/softplus.h>

#include <algorithm>
#include <limits>
#include <numbers>

#include "tandem/accelerator/host_values.h"
#include "tandem/modules/distributions.h"

namespace tandem {
namespace {

// log(1 - tanh(x)^2), which that formula would round to minus infinity.
at::Tensor LogJacobian(const at::Tensor& x) {
  return at::softplus(x.mul(-2)).add(x).sub(std::numbers::ln2).mul(-2);
}

// The gap between 1 and the next number above it.
double Epsilon(at::ScalarType dtype) {
  if (dtype == at::kDouble) return std::numeric_limits<double>::epsilon();
  if (dtype == at::kFloat) return std::numeric_limits<float>::epsilon();
  return dtype == at::kHalf ? 0x1p-10 : 0x1p-7;
}

}  // namespace

TanhNormalDistribution::TanhNormalDistribution(const at::Tensor& loc,
                                               const at::Tensor& scale)
    : TanhNormalDistribution(loc, scale, at::scalar_tensor(-1),
                             at::scalar_tensor(1)) {}

TanhNormalDistribution::TanhNormalDistribution(const at::Tensor& loc,
                                               const at::Tensor& scale,
                                               const at::Tensor& low,
                                               const at::Tensor& high)
    : normal_(loc, scale),
      scale_(scale.expand_as(loc)),
      low_(internal::FromHost(low, loc.options()).expand_as(loc)),
      high_(internal::FromHost(high, loc.options()).expand_as(loc)),
      radius_(high_.sub(low_).div(2)) {}

at::Tensor TanhNormalDistribution::Sample(Rng& rng) const {
  return Squash(normal_.Sample(rng));
}

at::Tensor TanhNormalDistribution::Mode() const {
  return Squash(normal_.Mode());
}

at::Tensor TanhNormalDistribution::LogProb(const at::Tensor& action) const {
  TORCH_CHECK(action.sizes() == low_.sizes(), "the action must have the shape ",
              low_.sizes(), ", not ", action.sizes());
  const auto own = std::ranges::find_if(draws_, [&](const Draw& draw) {
    return draw.action._unsafe_get_target() == action.unsafeGetTensorImpl() &&
           draw.version == VersionOf(action);
  });
  const double edge = 1 - Epsilon(low_.scalar_type());
  const at::Tensor before =
      own != draws_.end()
          ? own->before
          : action.sub(low_).div(radius_).sub(1).clamp(-edge, edge).atanh();
  return normal_.LogProb(before).sub(
      LogJacobian(before).add(radius_.log()).sum(-1));
}

at::Tensor TanhNormalDistribution::Entropy() const {
  // The mean of the log-Jacobian, by the trapezoid rule over the standard
  // normal.
  const at::Tensor nodes = at::linspace(-6, 6, 97, low_.options());
  const at::Tensor weights = nodes.square().mul(-0.5).softmax(0);
  const at::Tensor log_jacobians = LogJacobian(
      normal_.Mode().unsqueeze(-1).add(scale_.unsqueeze(-1).mul(nodes)));
  return normal_.Entropy().add(
      log_jacobians.mul(weights).sum(-1).add(radius_.log()).sum(-1));
}

int64_t TanhNormalDistribution::VersionOf(const at::Tensor& action) {
  return action.is_inference() ? 0 : action._version();
}

at::Tensor TanhNormalDistribution::Squash(const at::Tensor& before) const {
  // Rounding could step over a bound.
  at::Tensor action =
      low_.add(before.tanh().add(1).mul(radius_)).clamp(low_, high_);
  std::erase_if(draws_, [](const Draw& draw) { return draw.action.expired(); });
  draws_.push_back({.action = WeakTensor(action.getIntrusivePtr()),
                    .version = VersionOf(action),
                    .before = before});
  return action;
}

}  // namespace tandem
