#include "tandem/envs/transforms/scaling.h"

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/envs/transforms/keyed.h"

namespace tandem {
namespace {

TransformPtr Monotone(
    const TransformKeys& keys, const Key& fallback,
    const std::function<at::Tensor(const at::Tensor&)>& function) {
  return internal::MapOutward(internal::OutwardKeys(keys, fallback), function,
                              [function](const Spec& spec) {
                                return internal::Mapped(spec, function);
                              });
}

class ActionBounds final : public internal::KeyedTransform {
 public:
  // Without a range it only clips.
  ActionBounds(const TransformKeys& keys,
               std::optional<std::pair<double, double>> range)
      : KeyedTransform(internal::InwardKeys(keys)), range_(std::move(range)) {}

 private:
  at::Tensor Inward(size_t i, const at::Tensor& value) const override {
    TORCH_CHECK(i < bounds_.size(),
                "outside an environment, a transform of actions needs "
                "TransformSpecs first");
    const at::Tensor low = bounds_[i].first.to(value.device());
    const at::Tensor high = bounds_[i].second.to(value.device());
    if (!range_) return value.clamp(low, high);
    const at::Tensor share =
        value.sub(range_->first).div(range_->second - range_->first);
    return low.add(share.mul(high.sub(low))).clamp(low, high);
  }

  Spec InwardSpec(size_t i, const Spec& spec) override {
    TORCH_CHECK(!spec.is_discrete() && at::isFloatingType(spec.dtype()),
                "cannot clip or rescale the action ", spec);
    const at::Tensor low = spec.low();
    const at::Tensor high = spec.high();
    TORCH_CHECK(!range_ || high.sub(low).isfinite().all().item<bool>(),
                "cannot rescale to the infinite bounds of ", spec);
    // Bounds that all rows share then serve data of any batch size.
    const bool shared =
        low.equal(low[0].expand_as(low)) && high.equal(high[0].expand_as(high));
    bounds_.resize(i + 1);
    bounds_[i] = shared ? std::pair(low[0], high[0]) : std::pair(low, high);
    return range_ ? Bounded(range_->first, range_->second, spec.shape(),
                            low.options())
                  : Unbounded(spec.shape(), low.options());
  }

  std::optional<std::pair<double, double>> range_;
  std::vector<std::pair<at::Tensor, at::Tensor>> bounds_;
};

}  // namespace

TransformPtr ObservationNorm(const at::Tensor& loc, const at::Tensor& scale,
                             const TransformKeys& keys) {
  TORCH_CHECK(
      loc.isfinite().all().item<bool>() &&
          scale.isfinite().logical_and(scale.ne(0)).all().item<bool>(),
      "ObservationNorm needs a finite loc, and a finite scale without zeros");
  return Monotone(
      keys, "observation",
      [loc = loc.clone(), scale = scale.clone()](const at::Tensor& value) {
        const at::Tensor x =
            value.is_floating_point() ? value : value.to(at::kFloat);
        at::Tensor result =
            x.sub(loc.to(x.options())).div(scale.to(x.options()));
        TORCH_CHECK(result.sizes() == x.sizes(), "a loc of shape ", loc.sizes(),
                    " and a scale of shape ", scale.sizes(),
                    " do not fit the shape ", x.sizes());
        return result;
      });
}

TransformPtr RewardScaling(double scale, double loc,
                           const TransformKeys& keys) {
  TORCH_CHECK(
      std::isfinite(scale) && scale != 0 && std::isfinite(loc),
      "RewardScaling needs a finite loc, and a finite scale other than 0");
  return Monotone(keys, "reward", [=](const at::Tensor& value) {
    return value.mul(scale).add(loc);
  });
}

TransformPtr RewardClipping(double low, double high,
                            const TransformKeys& keys) {
  TORCH_CHECK(low <= high, "cannot clip rewards to lie from ", low, " to ",
              high);
  return Monotone(keys, "reward", [=](const at::Tensor& value) {
    return value.clamp(low, high);
  });
}

TransformPtr ActionClipping(const TransformKeys& keys) {
  return std::make_shared<ActionBounds>(keys, std::nullopt);
}

TransformPtr ActionRescaling(double low, double high,
                             const TransformKeys& keys) {
  TORCH_CHECK(low < high && std::isfinite(high - low),
              "cannot rescale actions from the range ", low, " to ", high);
  return std::make_shared<ActionBounds>(keys, std::pair(low, high));
}

}  // namespace tandem
