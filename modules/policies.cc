#include "tandem/modules/policies.h"

#include <ATen/ops/full.h>

#include <cmath>
#include <utility>

#include "tandem/kernels/categorical.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/step_view.h"

namespace tandem {
namespace {

using internal::RawSteps;

// Its out-keys are the action and its log-probability.
class Sampler : public TensorDictModule {
 protected:
  using TensorDictModule::TensorDictModule;

 private:
  void DoForward(TensorDict& data, const Context& context) final {
    const std::unique_ptr<Distribution> distribution =
        ActionDistribution(data, context);
    at::Tensor action;
    if (context.actions == ActionMode::kSample) {
      Rng rng = context.NewStream();
      action = distribution->Sample(rng);
    } else {
      action = distribution->Mode();
    }
    data.Set(out_keys()[0], action);
    data.Set(out_keys()[1], distribution->LogProb(action));
  }
};

class CategoricalSampler final : public Sampler {
 public:
  CategoricalSampler(const Key& logits, const Key& action, const Key& log_prob)
      : Sampler({logits}, {action, log_prob}) {}

  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& /*context*/) override {
    return std::make_unique<CategoricalDistribution>(data.Get(in_keys()[0]));
  }

  StepFunction Bind(const TensorDict& steps) override {
    StepFunction general = TensorDictModule::Bind(steps);
    const at::Tensor logits = steps.Get(in_keys()[0]);
    const at::Tensor action = steps.Get(out_keys()[0]);
    const at::Tensor log_prob = steps.Get(out_keys()[1]);
    const at::IntArrayRef rows = logits.sizes().slice(0, logits.dim() - 1);
    if (!RawSteps<float>::Fits(logits) || !RawSteps<int64_t>::Fits(action) ||
        !RawSteps<float>::Fits(log_prob) || action.sizes() != rows ||
        log_prob.sizes() != rows) {
      return general;
    }
    return [general = std::move(general), categories = logits.size(-1),
            from = RawSteps<float>(logits), picks = RawSteps<int64_t>(action),
            scores = RawSteps<float>(log_prob)](int64_t t,
                                                const Context& context) {
      if (!KernelsEnabled()) {
        general(t, context);
        return;
      }
      std::optional<Rng> rng;
      if (context.actions == ActionMode::kSample) rng = context.NewStream();
      internal::kernels::PickCategories(from[t].data(), categories,
                                        rng ? &*rng : nullptr, picks[t],
                                        scores[t].data());
    };
  }
};

class NormalSampler final : public Sampler {
 public:
  NormalSampler(const Key& loc, const Key& scale, const Key& action,
                const Key& log_prob)
      : Sampler({loc, scale}, {action, log_prob}) {}

  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& /*context*/) override {
    return std::make_unique<NormalDistribution>(data.Get(in_keys()[0]),
                                                data.Get(in_keys()[1]));
  }
};

class ScaleModule final : public TensorDictModule {
 public:
  ScaleModule(int64_t size, const Key& loc, const Key& scale, double initial)
      : TensorDictModule({loc}, {scale}),
        log_scale_(
            at::full({size}, std::log(initial), at::kFloat).requires_grad_()) {}

  TensorDict Parameters() const override {
    return TensorDict().Set("log_scale", log_scale_);
  }

 private:
  void DoForward(TensorDict& data, const Context& /*context*/) override {
    data.Set(out_keys()[0], log_scale_.exp().expand_as(data.Get(in_keys()[0])));
  }

  at::Tensor log_scale_;
};

}  // namespace

ModulePtr SampleCategorical(const Key& logits, const Key& action,
                            const Key& log_prob) {
  return std::make_shared<CategoricalSampler>(logits, action, log_prob);
}

ModulePtr SampleNormal(const Key& loc, const Key& scale, const Key& action,
                       const Key& log_prob) {
  return std::make_shared<NormalSampler>(loc, scale, action, log_prob);
}

ModulePtr LearnedScale(int64_t size, const Key& loc, const Key& scale,
                       double initial) {
  TORCH_CHECK(initial > 0 && std::isfinite(initial),
              "a scale must be positive and finite, not ", initial);
  return std::make_shared<ScaleModule>(size, loc, scale, initial);
}

}  // namespace tandem
