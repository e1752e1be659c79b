#include "tandem/modules/policies.h"

#include <ATen/ops/full.h>

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tandem/kernels/normal.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/plan/stock.h"
#include "tandem/modules/plan/stock_steps.h"
#include "tandem/modules/wrap.h"

namespace tandem {
namespace {

using internal::Stock;
using DistributionPtr = std::unique_ptr<Distribution>;
using Inputs = std::vector<at::Tensor>;

std::vector<Key> WithMask(const Key& logits, const SamplerOptions& options) {
  return options.mask ? std::vector{logits, *options.mask}
                      : std::vector{logits};
}

at::Tensor MaskIn(const Inputs& inputs) {
  return inputs.size() > 1 ? inputs[1] : at::Tensor();
}

SamplerOptions Unmasked(const SamplerOptions& options) {
  TORCH_CHECK(!options.mask, "only a discrete action can have a mask");
  return options;
}

// Its out-keys are the action and its log-probability.
class ActionSampler final : public TensorDictModule {
 public:
  using Make =
      std::function<DistributionPtr(const ActionSampler&, const Inputs&)>;

  ActionSampler(std::string name, std::vector<Key> in_keys, const Key& action,
                const SamplerOptions& options, Make make)
      : TensorDictModule(std::move(in_keys), {action, options.log_prob}),
        name_(std::move(name)),
        make_(std::move(make)) {}

  DistributionPtr ActionDistribution(TensorDict& data,
                                     const Context& /*context*/) override {
    Inputs inputs;
    for (const Key& key : in_keys()) inputs.push_back(data.Get(key));
    return make_(*this, inputs);
  }

  std::string name() const override { return name_; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<ActionSampler>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& context) override {
    const DistributionPtr distribution = ActionDistribution(data, context);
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

  internal::StepFunction DoBind(const TensorDict& steps) override {
    return internal::BindStock(*this, steps,
                               internal::BindForward(*this, steps));
  }

  std::string name_;
  Make make_;
};

class ScaleModule final : public TensorDictModule {
 public:
  ScaleModule(int64_t size, const Key& loc, const Key& scale, double initial)
      : TensorDictModule({loc}, {scale}) {
    AddParameter("log_scale", at::full({size}, std::log(initial), at::kFloat));
  }

  std::string name() const override { return "LearnedScale"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<ScaleModule>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& /*context*/) override {
    data.Set(out_keys()[0],
             tensor("log_scale").exp().expand_as(data.Get(in_keys()[0])));
  }

  internal::StepFunction DoBind(const TensorDict& steps) override {
    return internal::BindStock(*this, steps,
                               internal::BindForward(*this, steps));
  }
};

}  // namespace

ModulePtr SampleCategorical(const Key& logits, const Key& action,
                            const SamplerOptions& options) {
  return AsStock(
      Stock::kCategorical,
      std::make_shared<ActionSampler>(
          "SampleCategorical", WithMask(logits, options), action, options,
          [](const ActionSampler& /*self*/, const Inputs& inputs) {
            return std::make_unique<CategoricalDistribution>(inputs[0],
                                                             MaskIn(inputs));
          }));
}

ModulePtr SampleMultiCategorical(const std::vector<int64_t>& categories,
                                 const Key& logits, const Key& action,
                                 const SamplerOptions& options) {
  auto sampler = std::make_shared<ActionSampler>(
      "SampleMultiCategorical", WithMask(logits, options), action, options,
      [categories](const ActionSampler& /*self*/, const Inputs& inputs) {
        return std::make_unique<MultiCategoricalDistribution>(
            inputs[0], categories, MaskIn(inputs));
      });
  sampler->SetSpec(Composite{{action, MultiCategorical(categories)}});
  return sampler;
}

ModulePtr SampleNormal(const Key& loc, const Key& scale, const Key& action,
                       const SamplerOptions& options) {
  return AsStock(
      Stock::kNormal,
      std::make_shared<ActionSampler>(
          "SampleNormal", std::vector{loc, scale}, action, Unmasked(options),
          [](const ActionSampler& /*self*/, const Inputs& inputs) {
            return std::make_unique<NormalDistribution>(inputs[0], inputs[1]);
          }));
}

ModulePtr SampleTanhNormal(const Composite::Value& spec, const Key& loc,
                           const Key& scale, const Key& action,
                           const SamplerOptions& options) {
  auto sampler = std::make_shared<ActionSampler>(
      "SampleTanhNormal", std::vector{loc, scale}, action, Unmasked(options),
      [action](const ActionSampler& self, const Inputs& inputs) {
        const Spec bounds = internal::PartsOf(self).outputs.Get(action);
        return std::make_unique<TanhNormalDistribution>(
            inputs[0], inputs[1], bounds.low(), bounds.high());
      });
  const Spec bounds = internal::SpecOfAction(spec, action, "SampleTanhNormal");
  TORCH_CHECK(
      !bounds.is_discrete() && bounds.high()
                                   .sub(bounds.low())
                                   .isfinite()
                                   .logical_and(bounds.high().gt(bounds.low()))
                                   .all()
                                   .item<bool>(),
      "SampleTanhNormal needs finite bounds with room between them, not ",
      bounds);
  sampler->SetSpec(Composite{{action, bounds}});
  return AsStock(Stock::kTanhNormal, sampler);
}

ModulePtr SampleDelta(const Key& value, const Key& action,
                      const SamplerOptions& options) {
  return std::make_shared<ActionSampler>(
      "SampleDelta", std::vector{value}, action, Unmasked(options),
      [](const ActionSampler& /*self*/, const Inputs& inputs) {
        return std::make_unique<DeltaDistribution>(inputs[0]);
      });
}

ModulePtr LearnedScale(int64_t size, const Key& loc, const Key& scale,
                       double initial) {
  TORCH_CHECK(initial > 0 && std::isfinite(initial),
              "a scale must be positive and finite, not ", initial);
  return AsStock(Stock::kLearnedScale,
                 std::make_shared<ScaleModule>(size, loc, scale, initial));
}

ModulePtr SplitLocScale(const Key& both, const Key& loc, const Key& scale) {
  const auto split = [both](const at::Tensor& x) {
    TORCH_CHECK(x.dim() > 0 && x.size(-1) > 0 && x.size(-1) % 2 == 0,
                "cannot split ", both, " of shape ", x.sizes(),
                " into two halves");
    const std::vector<at::Tensor> halves = x.chunk(2, -1);
    return std::tuple(halves[0], halves[1]
                                     .clamp(internal::kernels::kMinLogScale,
                                            internal::kernels::kMaxLogScale)
                                     .exp());
  };
  return AsStock(Stock::kSplitLocScale, Wrap(split, {both}, {loc, scale}));
}

}  // namespace tandem
