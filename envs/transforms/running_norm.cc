#include "tandem/envs/transforms/running_norm.h"

#include <ATen/ops/ones_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/accelerator/host_values.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/core/step_slots.h"
#include "tandem/envs/transforms/keyed.h"
#include "tandem/envs/transforms/leaves.h"
#include "tandem/envs/transforms/renormalizer.h"
#include "tandem/kernels/arrays.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

constexpr const char* kNeedsSpecs =
    "outside an environment, a running normalisation needs TransformSpecs "
    "first";

Key Raw(const Key& key) { return Key("raw") / key; }

std::vector<Key> DefaultKeysToNormalise(const EnvSpecs& specs) {
  std::vector<Key> floats;
  const std::vector<Key> all = internal::KeysOf({specs.observation});
  const bool has_usual = internal::Has(all, "observation");
  for (const auto& [key, spec] : specs.observation.Leaves()) {
    const bool wanted =
        !has_usual || internal::Has(specs.provenance.central, key);
    if (key == Key("observation") ||
        (wanted && at::isFloatingType(spec.dtype()) && !spec.is_discrete() &&
         !internal::IsBookkeeping(key, specs) &&
         !internal::IsMask(key, specs))) {
      floats.push_back(key);
    }
  }
  TORCH_CHECK(!floats.empty(),
              "there is no float observation to normalise; name in_keys among ",
              specs.observation);
  return floats;
}

double CheckedClip(double clip) {
  TORCH_CHECK(clip > 0, "a running normalisation needs a positive clip, not ",
              clip);
  return clip;
}

// Moments as plain floats, which round as its tensors do.
struct PlainMoments {
  std::vector<float> means;
  std::vector<float> deviations;
  // What the deviations were made from.
  std::vector<double> variances;
};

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
    return x.sub(internal::FromHost(mean_, x.options()));
  }
  at::Tensor Scaled(const at::Tensor& x) const {
    return x.div(internal::MadeOnHost(
        x.device(), [variance = variance_, dtype = x.scalar_type()] {
          return variance.add(kEpsilon).sqrt().to(dtype);
        }));
  }

  // It calls no operator.
  void CopyTo(PlainMoments& plain) const {
    const std::span<const double> means = internal::SpanOf<double>(mean_);
    plain.means.assign(means.begin(), means.end());
    const std::span<const double> variances =
        internal::SpanOf<double>(variance_);
    if (std::ranges::equal(variances, plain.variances)) return;
    plain.variances.assign(variances.begin(), variances.end());
    plain.deviations.clear();
    for (const double variance : variances) {
      plain.deviations.push_back(
          static_cast<float>(std::sqrt(variance + kEpsilon)));
    }
  }

 private:
  static constexpr double kEpsilon = 1e-8;

  at::Tensor count_;
  at::Tensor mean_;
  at::Tensor variance_;
};

class ObservationStatistics final : public Transform, public internal::Staged {
 public:
  ObservationStatistics(double clip, const TransformKeys& keys)
      : clip_(CheckedClip(clip)),
        by_default_(keys.in_keys.empty() && keys.out_keys.empty()),
        keys_(internal::OutwardKeys(keys, "observation")) {}

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    if (by_default_)
      keys_.in_keys = keys_.out_keys = DefaultKeysToNormalise(specs);
    moments_.clear();

    for (size_t i = 0; i < keys_.in_keys.size(); ++i) {
      const Key& key = keys_.in_keys[i];
      TORCH_CHECK(&internal::PartWith(specs, key) == &specs.observation &&
                      !specs.observation.Has(Raw(key)),
                  "cannot normalise ", key,
                  ", which is no observation, or has been normalised already");
      TORCH_CHECK(!specs.provenance.IsOwn("raw"),
                  "it needs the key \"raw\", which the environment has; give "
                  "that another name with RenameKeys");
      const Spec spec = specs.observation[key];
      moments_.emplace_back(spec);
      internal::PassOnCentral(specs, key, keys_.out_keys[i]);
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
      data.Set(Raw(key), raw).Set(keys_.out_keys[i], Normalised(i, raw));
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

  bool Extend(internal::Stage& stage) override {
    for (size_t i = 0; i < moments_.size(); ++i) {
      stage.AfterStep(NormaliseWithin(i, stage.next));
      stage.AfterReset([task = NormaliseWithin(i, stage.fresh)](
                           internal::Stage::Mask /*mask*/) { task(); });
    }
    return true;
  }

  bool Uses(const Key& key) const override {
    return internal::Has(keys_.in_keys, key) ||
           internal::Has(keys_.out_keys, key);
  }

  void AddRenormalizers(std::vector<internal::Renormalizer>& all) const {
    for (size_t i = 0; i < moments_.size(); ++i) {
      all.push_back({.key = keys_.out_keys[i],
                     .raw = Raw(keys_.in_keys[i]),
                     .clip = clip_,
                     .normalize = std::bind_front(
                         &ObservationStatistics::Standardised, this, i)});
    }
  }

 private:
  at::Tensor Standardised(size_t i, const at::Tensor& raw) const {
    return moments_[i].Scaled(
        moments_[i].Centred(raw.to(Floating(raw.scalar_type()))));
  }
  at::Tensor Normalised(size_t i, const at::Tensor& raw) const {
    return Standardised(i, raw).clamp(-clip_, clip_);
  }

  // Does Forward for one key of a stage's tensors, and returns the task that
  // repeats it.
  internal::Stage::Task NormaliseWithin(size_t i, TensorDict& data) const {
    const at::Tensor raw = data.Get(keys_.in_keys[i]);
    const at::Tensor to =
        internal::BufferLike(raw).to(Floating(raw.scalar_type()));
    data.Set(Raw(keys_.in_keys[i]), raw).Set(keys_.out_keys[i], to);
    if (raw.scalar_type() != at::kFloat)
      return [this, i, raw, to] { to.copy_(Normalised(i, raw)); };
    return [this, i, raw, to, plain = PlainMoments()]() mutable {
      moments_[i].CopyTo(plain);
      TORCH_CHECK(std::cmp_equal(plain.means.size() * to.size(0), to.numel()),
                  internal::kServesOne);
      internal::kernels::Standardize(
          raw.const_data_ptr<float>(), plain.means, plain.deviations.data(),
          static_cast<float>(clip_), internal::SpanOf<float>(to));
    };
  }

  static at::ScalarType Floating(at::ScalarType dtype) {
    return at::isFloatingType(dtype) ? dtype : at::kFloat;
  }

  double clip_;
  bool by_default_;
  TransformKeys keys_;
  std::vector<Moments> moments_;
};

class ReturnStatistics final : public Transform, public internal::Staged {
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
    scaled_ = Bounded(-clip_, clip_, reward.shape(), return_.options());
    specs.reward.Set("reward", *scaled_);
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
    internal::CheckSameLayout(state, Save(),
                              "the snapshot does not fit the running return");
    return_ = state.Get("return").to(return_.device());
  }

  TensorDict Statistics() const override { return moments().Tensors(); }
  void Learn(const TensorDict& rollout, SumOverLearners sum) override {
    moments().Add(rollout.Get(Key("next") / Raw("return")), sum);
  }

  bool Extend(internal::Stage& stage) override {
    const at::Tensor given = stage.next["reward"];
    if (given.scalar_type() != at::kFloat) return false;
    const at::Tensor own = internal::BufferLike(given);
    const at::Tensor scaled = internal::BufferLike(given);
    stage.AfterStep(
        [this, given, own, scaled, plain = PlainMoments(),
         zeros = std::vector<float>(given.numel() / given.size(0))]() mutable {
          internal::Adopt(return_, own);
          moments().CopyTo(plain);
          const auto* rewards = given.const_data_ptr<float>();
          for (const float* reward = rewards;
               float& sum : internal::SpanOf<float>(own))
            sum = sum * static_cast<float>(gamma_) + *reward++;
          internal::kernels::Standardize(
              rewards, zeros, plain.deviations.data(),
              static_cast<float>(clip_), internal::SpanOf<float>(scaled));
        });
    stage.AfterReset([this, own](internal::Stage::Mask mask) {
      internal::Adopt(return_, own);
      internal::CopyMaskedRows(mask, nullptr, own.data_ptr(), own.nbytes());
    });
    stage.next.Set("reward", scaled).Set(Raw("return"), own);
    stage.fresh.Set(Raw("return"), own);
    return true;
  }

  // Each reward follows from two returns. Where all of an environment's are
  // what a variance of 1 makes of those, no statistics and no later transform
  // have touched them. A later clip that has yet to bite shows in the spec.
  void ScaleEarlyRewards(const Composite& outermost,
                         TensorDict& rollout) const {
    if (!outermost.Has("reward") || outermost["reward"] != scaled_) return;
    const Key key = {"next", "reward"};
    const at::Tensor given = rollout.Get(key, at::Tensor());
    const at::Tensor sums = rollout.Get(internal::Next(Raw("return")));
    if (!given.defined() || given.sizes() != sums.sizes() ||
        given.dtype() != sums.dtype())
      return;
    const at::Tensor raw = sums.sub(rollout.Get(Raw("return")), gamma_);
    const at::Tensor unscaled = raw.clamp(-clip_, clip_)
                                    .sub(given)
                                    .abs()
                                    .le(sums.abs().add(raw.abs()).mul(1e-5))
                                    .flatten(1)
                                    .all(1);
    const at::Tensor exact = given.where(given.abs().lt(clip_), raw);
    rollout.Set(key, internal::WhereRows(
                         unscaled, moments().Scaled(exact).clamp(-clip_, clip_),
                         given));
  }

  bool Uses(const Key& key) const override { return key == Key("reward"); }

  void AddRenormalizers(std::vector<internal::Renormalizer>& all) const {
    all.push_back({.key = "reward",
                   .raw = Raw("return"),
                   .gamma = gamma_,
                   .clip = clip_,
                   .normalize = std::bind_front(&Moments::Scaled, &moments())});
  }

 private:
  const Moments& moments() const {
    if (moments_) return *moments_;
    TORCH_CHECK(false, kNeedsSpecs);
  }

  double gamma_;
  double clip_;
  std::optional<Moments> moments_;
  std::optional<Spec> scaled_;
  at::Tensor return_;
};

}  // namespace

std::vector<Key> internal::KeysOfStatistics(const Transform& transform) {
  if (transform.Statistics().Keys().empty()) return {};
  return {"raw", {"next", "raw", "return"}};
}

TensorDict internal::WithEarlyRewardsScaled(Transform& transform,
                                            const Composite& reward,
                                            const TensorDict& rollout) {
  TensorDict scaled = rollout.ShallowCopy();
  for (const Transform* leaf : LeavesOf(transform)) {
    if (const auto* returns = dynamic_cast<const ReturnStatistics*>(leaf))
      returns->ScaleEarlyRewards(reward, scaled);
  }
  return scaled;
}

std::vector<internal::Renormalizer> internal::RenormalizersIn(
    Transform& transform) {
  std::vector<Renormalizer> all;
  for (const Transform* leaf : LeavesOf(transform)) {
    const auto* built_in = dynamic_cast<const Staged*>(leaf);
    for (Renormalizer& earlier : all) {
      if (built_in == nullptr || built_in->Uses(earlier.key) ||
          built_in->Uses(earlier.raw))
        earlier.is_last = false;
    }
    if (const auto* own = dynamic_cast<const ObservationStatistics*>(leaf))
      own->AddRenormalizers(all);
    if (const auto* own = dynamic_cast<const ReturnStatistics*>(leaf))
      own->AddRenormalizers(all);
  }
  return all;
}

TransformPtr RunningObservationNorm(double clip, const TransformKeys& keys) {
  return std::make_shared<ObservationStatistics>(clip, keys);
}

TransformPtr RunningReturnNorm(double gamma, double clip) {
  return std::make_shared<ReturnStatistics>(gamma, clip);
}

}  // namespace tandem
