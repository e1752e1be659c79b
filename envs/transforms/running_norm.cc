#include "tandem/envs/transforms/running_norm.h"

#include <ATen/ops/ones_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <memory>
#include <optional>
#include <vector>

#include "tandem/envs/step_layout.h"
#include "tandem/tensordict/layout.h"

namespace tandem {
namespace {

constexpr const char* kNeedsSpecs =
    "outside an environment, a running normalisation needs TransformSpecs "
    "first";

Key Raw(const Key& key) { return Key("raw") / key; }

double CheckedClip(double clip) {
  TORCH_CHECK(clip > 0, "a running normalisation needs a positive clip, not ",
              clip);
  return clip;
}

// The mean and the variance of each element, in float64 on the CPU. Before any
// data they are 0 and 1.
class Moments {
 public:
  // `spec` has a batch dim.
  explicit Moments(const Spec& spec)
      : count_(at::zeros({}, at::kDouble)),
        mean_(at::zeros(spec.shape().slice(1), at::kDouble)),
        variance_(at::ones_like(mean_)) {}

  TensorDict Tensors() const {
    return {{{"count", count_}, {"mean", mean_}, {"variance", variance_}}, {}};
  }

  // Chan's update, for samples with any batch dims.
  void Add(const at::Tensor& samples, SumOverLearners sum) const {
    const auto added =
        sum(at::scalar_tensor(samples.numel(), at::kDouble)).item<double>() /
        static_cast<double>(mean_.numel());
    if (!(added > 0)) return;
    const at::Tensor rows =
        samples.detach()
            .cpu()
            .to(at::kDouble)
            .reshape(internal::ReplacePrefix(mean_.sizes(), 0, {-1}));
    const double share = added / count_.add_(added).item<double>();
    const at::Tensor mean = sum(rows.sum(0)).div(added);
    const at::Tensor shift = mean.sub(mean_);
    variance_.mul_(1 - share)
        .add_(sum(rows.sub(mean).square().sum(0)), share / added)
        .add_(shift.square(), share * (1 - share));
    mean_.add_(shift, share);
  }

  at::Tensor Centred(const at::Tensor& x) const {
    return x.sub(mean_.to(x.options()));
  }
  at::Tensor Scaled(const at::Tensor& x) const {
    return x.div(variance_.add(1e-8).sqrt().to(x.options()));
  }

 private:
  at::Tensor count_;
  at::Tensor mean_;
  at::Tensor variance_;
};

class ObservationStatistics final : public Transform {
 public:
  ObservationStatistics(double clip, const TransformKeys& keys)
      : clip_(CheckedClip(clip)),
        keys_(internal::OutwardKeys(keys, "observation")) {}

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    moments_.clear();
    for (size_t i = 0; i < keys_.in_keys.size(); ++i) {
      const Key& key = keys_.in_keys[i];
      TORCH_CHECK(&internal::PartWith(specs, key) == &specs.observation &&
                      !specs.observation.Has(Raw(key)),
                  "cannot normalise ", key,
                  ", which is no observation, or has been normalised already");
      const Spec spec = specs.observation[key];
      moments_.emplace_back(spec);
      specs.observation.Set(Raw(key), spec)
          .Set(
              keys_.out_keys[i],
              Bounded(-clip_, clip_, spec.shape(),
                      at::device(spec.device()).dtype(Floating(spec.dtype()))));
    }
    return specs;
  }

  TensorDict Forward(TensorDict data, const Context& context) override {
    TORCH_CHECK(!moments_.empty(), kNeedsSpecs);
    if (data.Contains("next"))
      data.Set("next", Forward(data.GetNested("next").ShallowCopy(), context));
    for (size_t i = 0; i < moments_.size(); ++i) {
      const Key& key = keys_.in_keys[i];
      if (!data.Contains(key)) continue;
      const at::Tensor raw = data.Get(key);
      data.Set(Raw(key), raw)
          .Set(keys_.out_keys[i], moments_[i]
                                      .Scaled(moments_[i].Centred(
                                          raw.to(Floating(raw.scalar_type()))))
                                      .clamp(-clip_, clip_));
    }
    return data;
  }

  TensorDict Statistics() const override {
    TORCH_CHECK(!moments_.empty(), kNeedsSpecs);
    TensorDict all;
    for (size_t i = 0; i < moments_.size(); ++i)
      all.Set(keys_.in_keys[i], moments_[i].Tensors());
    return all;
  }

  void Learn(const TensorDict& rollout, SumOverLearners sum) override {
    TORCH_CHECK(!moments_.empty(), kNeedsSpecs);
    for (size_t i = 0; i < moments_.size(); ++i)
      moments_[i].Add(rollout.Get(Raw(keys_.in_keys[i])), sum);
  }

 private:
  static at::ScalarType Floating(at::ScalarType dtype) {
    return at::isFloatingType(dtype) ? dtype : at::kFloat;
  }

  double clip_;
  TransformKeys keys_;
  std::vector<Moments> moments_;
};

class ReturnStatistics final : public Transform {
 public:
  ReturnStatistics(double gamma, double clip)
      : gamma_(gamma), clip_(CheckedClip(clip)) {
    TORCH_CHECK(gamma >= 0 && gamma <= 1, "gamma must lie from 0 to 1, but is ",
                gamma);
  }

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    const Spec reward = internal::PartWith(specs, "reward")["reward"];
    return_ = reward.Zero();
    moments_.emplace(reward);
    specs.reward.Set("reward",
                     Bounded(-clip_, clip_, reward.shape(), return_.options()));
    specs.observation.Set(Raw("return"),
                          Unbounded(reward.shape(), return_.options()));
    return specs;
  }

  TensorDict Forward(TensorDict data, const Context& /*context*/) override {
    for (const Key& key : {Key("reward"), Key({"next", "reward"})}) {
      if (data.Contains(key))
        data.Set(key, moments().Scaled(data.Get(key)).clamp(-clip_, clip_));
    }
    return data;
  }

  TensorDict Step(const TensorDict& /*input*/, TensorDict next,
                  const Context& context) override {
    return_ = return_.mul(gamma_).add(next.Get("reward"));
    return Forward(next.Set(Raw("return"), return_), context);
  }

  TensorDict Reset(const at::Tensor& mask, TensorDict observation,
                   const Context& /*context*/) override {
    return_ = internal::WhereRows(mask, at::zeros_like(return_), return_);
    return observation.Set(Raw("return"), return_);
  }

  TensorDict Save() const override {
    return TensorDict().Set("return", return_);
  }
  void Load(const TensorDict& state) override {
    return_ = state.Get("return").to(return_.device());
  }

  TensorDict Statistics() const override { return moments().Tensors(); }
  void Learn(const TensorDict& rollout, SumOverLearners sum) override {
    moments().Add(rollout.Get(Key("next") / Raw("return")), sum);
  }

 private:
  const Moments& moments() const {
    if (moments_) return *moments_;
    TORCH_CHECK(false, kNeedsSpecs);
  }

  double gamma_;
  double clip_;
  std::optional<Moments> moments_;
  at::Tensor return_;
};

}  // namespace

TransformPtr RunningObservationNorm(double clip, const TransformKeys& keys) {
  return std::make_shared<ObservationStatistics>(clip, keys);
}

TransformPtr RunningReturnNorm(double gamma, double clip) {
  return std::make_shared<ReturnStatistics>(gamma, clip);
}

}  // namespace tandem
