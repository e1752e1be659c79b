#include "tandem/envs/transforms/running_norm.h"

#include <ATen/ops/ones_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tandem/envs/step_layout.h"
#include "tandem/envs/transforms/keyed.h"
#include "tandem/modules/core/in_place.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem {
namespace {

constexpr const char* kNeedsSpecs =
    "outside an environment, a running normalisation needs TransformSpecs "
    "first";

constexpr const char* kServesOne = "a transform cannot serve two environments";

Key Raw(const Key& key) { return Key("raw") / key; }

std::vector<Key> DefaultKeysToNormalise(const EnvSpecs& specs) {
  std::vector<Key> floats;
  for (const auto& [key, spec] : specs.observation.Leaves()) {
    if (key == Key("observation")) return {key};
    if (at::isFloatingType(spec.dtype()) && !spec.is_discrete() &&
        !internal::IsBookkeeping(key, specs) && !internal::IsMask(key, specs)) {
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

using Flags = internal::RawSteps<bool>;
using FloatSteps = internal::RawSteps<float>;

// Whether a collector has these entries as plain floats, and its flags plain
// too.
bool ArePlain(const TensorDict& steps, const std::vector<Key>& keys) {
  return internal::IsDense<bool>(steps.Get({"next", "done"})) &&
         std::ranges::all_of(keys, [&](const Key& key) {
           return steps.Contains(key) &&
                  internal::IsDense<float>(steps.Get(key));
         });
}

// Moments as plain floats, which round as its tensors do.
struct PlainMoments {
  std::vector<float> means;
  std::vector<float> deviations;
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
    return x.sub(mean_.to(x.options()));
  }
  at::Tensor Scaled(const at::Tensor& x) const {
    return x.div(Deviation().to(x.options()));
  }

  PlainMoments Plain() const {
    return {internal::ToVector<float>(mean_),
            internal::ToVector<float>(Deviation())};
  }

 private:
  at::Tensor Deviation() const { return variance_.add(1e-8).sqrt(); }

  at::Tensor count_;
  at::Tensor mean_;
  at::Tensor variance_;
};

class ObservationStatistics final : public Transform,
                                    public internal::WorksInPlace {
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

  std::optional<internal::InPlace> BindInPlace(
      const TensorDict& steps) override {
    internal::InPlace bound;
    for (size_t i = 0; i < moments_.size(); ++i) {
      const Key& key = keys_.in_keys[i];
      if (keys_.out_keys[i] != key || !ArePlain(steps, {key, Raw(key)}))
        return std::nullopt;
      // All rows, or those that were done at t.
      const auto normalise = [this, i, plain = std::make_shared<PlainMoments>(),
                              done = Flags(steps[{"next", "done"}])](
                                 int64_t t, std::span<float> values,
                                 std::span<float> raw, bool all) {
        const size_t rows = done[t].size();
        if (t == 0) {
          *plain = moments_[i].Plain();
          TORCH_CHECK(plain->means.size() * rows == values.size(), kServesOne);
        }
        const auto clip = static_cast<float>(clip_);
        const size_t width = plain->means.size();
        for (size_t row = 0; row < rows; ++row) {
          if (!all && !done[t][row]) continue;
          for (size_t k = 0, at = row * width; k < width; ++k, ++at) {
            raw[at] = values[at];
            values[at] =
                std::clamp((raw[at] - plain->means[k]) / plain->deviations[k],
                           -clip, clip);
          }
        }
      };
      const TensorDict next = steps.GetNested("next");
      bound.step.emplace_back([normalise, values = FloatSteps(next[key]),
                               raw = FloatSteps(next[Raw(key)])](int64_t t) {
        normalise(t, values[t], raw[t], /*all=*/true);
      });
      bound.reset_finished.emplace_back(
          [normalise, values = FloatSteps(steps[key]),
           raw = FloatSteps(steps[Raw(key)])](int64_t t) {
            normalise(t, values[t + 1], raw[t + 1], /*all=*/false);
          });
    }
    return bound;
  }

 private:
  static at::ScalarType Floating(at::ScalarType dtype) {
    return at::isFloatingType(dtype) ? dtype : at::kFloat;
  }

  double clip_;
  bool by_default_;
  TransformKeys keys_;
  std::vector<Moments> moments_;
};

class ReturnStatistics final : public Transform, public internal::WorksInPlace {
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
    internal::CheckSameLayout(state, Save(),
                              "the snapshot does not fit the running return");
    return_ = state.Get("return").to(return_.device());
  }

  TensorDict Statistics() const override { return moments().Tensors(); }
  void Learn(const TensorDict& rollout, SumOverLearners sum) override {
    moments().Add(rollout.Get(Key("next") / Raw("return")), sum);
  }

  std::optional<internal::InPlace> BindInPlace(
      const TensorDict& steps) override {
    const Key key = Raw("return");
    const Key reward = {"next", "reward"};
    if (!ArePlain(steps, {key, reward}) ||
        return_.numel() != steps.batch_size()[1]) {
      return std::nullopt;
    }
    const auto returns = [this, rows = return_.numel()](int64_t t) {
      if (t == 0) {
        TORCH_CHECK(return_.numel() == rows, kServesOne);
        // Others may hold the earlier one.
        return_ = return_.clone(at::MemoryFormat::Contiguous);
      }
      return return_.data_ptr<float>();
    };
    const auto step = [this, returns, rewards = FloatSteps(steps[reward]),
                       raw = FloatSteps(steps[Key("next") / key]),
                       deviation = 1.0F](int64_t t) mutable {
      if (t == 0) deviation = moments().Plain().deviations.front();
      const auto clip = static_cast<float>(clip_);
      float* sums = returns(t);
      for (size_t row = 0; float& value : rewards[t]) {
        raw[t][row] = sums[row] =
            sums[row] * static_cast<float>(gamma_) + value;
        value = std::clamp(value / deviation, -clip, clip);
        ++row;
      }
    };
    const auto reset = [returns, raw = FloatSteps(steps[key]),
                        done = Flags(steps[{"next", "done"}])](int64_t t) {
      float* sums = returns(t);
      for (size_t row = 0; row < done[t].size(); ++row) {
        if (done[t][row]) raw[t + 1][row] = sums[row] = 0;
      }
    };
    return internal::InPlace{.step = {step}, .reset_finished = {reset}};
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
