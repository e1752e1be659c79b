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
#include "tandem/modules/core/action_form.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/operations/normal.h"
#include "tandem/modules/operations/sampler_hooks.h"
#include "tandem/modules/wrap.h"

namespace tandem {
namespace {

using internal::ActionForm;
using internal::plan::Lowering;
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
  using Lower = std::function<const char*(const TensorDictModule&,
                                          const ActionForm*, Lowering&)>;

  ActionSampler(std::string name, std::vector<Key> in_keys, const Key& action,
                const SamplerOptions& options, Make make, const Lower& lower)
      : TensorDictModule(std::move(in_keys), {action, options.log_prob}),
        name_(std::move(name)),
        make_(std::move(make)) {
    internal::PartsOf(*this).actions = {action};
    internal::PartsOf(*this).lower = [lower](TensorDictModule& self,
                                             Lowering& lowering) {
      return lower(self, static_cast<ActionSampler&>(self).form(), lowering);
    };
  }

  const ActionForm* form() const { return form_.get(); }
  void SetForm(const Spec& spec) {
    form_ = std::make_shared<ActionForm>(spec);
    if (internal::OutputSpec(*this, out_keys()[0]))
      SetSpec(Composite{{out_keys()[0], spec}});
  }

  DistributionPtr ActionDistribution(TensorDict& data,
                                     const Context& /*context*/) override {
    Inputs inputs;
    for (const Key& key : in_keys()) inputs.push_back(data.Get(key));
    if (form_ == nullptr) return make_(*this, inputs);
    if (inputs.size() > 1 && inputs[1].numel() == inputs[0].numel())
      inputs[1] = inputs[1].reshape_as(inputs[0]);
    return form_->Shaped(make_(*this, inputs));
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

  std::string name_;
  Make make_;
  std::shared_ptr<const ActionForm> form_;
};

ActionSampler::Lower AsCategorical(const std::vector<int64_t>& counts) {
  return [counts](const TensorDictModule& self, const ActionForm* form,
                  Lowering& lowering) {
    return internal::plan::LowerCategorical(self, counts, form, lowering);
  };
}

ActionSampler::Lower AsNormal(bool squashed) {
  return [squashed](const TensorDictModule& self, const ActionForm* form,
                    Lowering& lowering) {
    return internal::plan::LowerNormal(self, squashed, form, lowering);
  };
}

const char* LowerLearnedScale(TensorDictModule& self, Lowering& lowering) {
  const at::Tensor& log_scale = internal::PartsOf(self).tensors.front().value;
  if (log_scale.dim() != 1 ||
      !lowering.IsVector(lowering.Read(self.in_keys()[0]), log_scale.numel()))
    return internal::plan::kOddInputs;
  lowering.Write(self.out_keys()[0], EmitLearnedScale(lowering, log_scale));
  return nullptr;
}

const char* LowerSplit(TensorDictModule& self, Lowering& lowering) {
  const internal::plan::Slot both = lowering.Read(self.in_keys()[0]);
  if (!lowering.IsVector(both) || lowering.info(both).width % 2 != 0)
    return internal::plan::kOddInputs;
  const auto [loc, scale] = EmitSplit(lowering, both);
  lowering.Write(self.out_keys()[0], loc);
  lowering.Write(self.out_keys()[1], scale);
  return nullptr;
}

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
};

}  // namespace

ModulePtr SampleCategorical(const Key& logits, const Key& action,
                            const SamplerOptions& options) {
  return std::make_shared<ActionSampler>(
      "SampleCategorical", WithMask(logits, options), action, options,
      [](const ActionSampler& /*self*/, const Inputs& inputs) {
        return std::make_unique<CategoricalDistribution>(inputs[0],
                                                         MaskIn(inputs));
      },
      AsCategorical({}));
}

ModulePtr SampleMultiCategorical(const std::vector<int64_t>& categories,
                                 const Key& logits, const Key& action,
                                 const SamplerOptions& options) {
  auto sampler = std::make_shared<ActionSampler>(
      "SampleMultiCategorical", WithMask(logits, options), action, options,
      [categories](const ActionSampler& /*self*/, const Inputs& inputs) {
        return std::make_unique<MultiCategoricalDistribution>(
            inputs[0], categories, MaskIn(inputs));
      },
      AsCategorical(categories));
  sampler->SetSpec(Composite{{action, MultiCategorical(categories)}});
  return sampler;
}

ModulePtr SampleNormal(const Key& loc, const Key& scale, const Key& action,
                       const SamplerOptions& options) {
  return std::make_shared<ActionSampler>(
      "SampleNormal", std::vector{loc, scale}, action, Unmasked(options),
      [](const ActionSampler& /*self*/, const Inputs& inputs) {
        return std::make_unique<NormalDistribution>(inputs[0], inputs[1]);
      },
      AsNormal(/*squashed=*/false));
}

ModulePtr SampleTanhNormal(const Composite::Value& spec, const Key& loc,
                           const Key& scale, const Key& action,
                           const SamplerOptions& options) {
  auto sampler = std::make_shared<ActionSampler>(
      "SampleTanhNormal", std::vector{loc, scale}, action, Unmasked(options),
      [action](const ActionSampler& self, const Inputs& inputs) {
        const Spec bounds = internal::PartsOf(self).outputs.Get(action);
        const auto flat = [&](const at::Tensor& bound) {
          return self.form() == nullptr ? bound : bound.flatten();
        };
        return std::make_unique<TanhNormalDistribution>(
            inputs[0], inputs[1], flat(bounds.low()), flat(bounds.high()));
      },
      AsNormal(/*squashed=*/true));
  const Spec bounds = internal::SpecOfAction(spec, action, "SampleTanhNormal");
  TORCH_CHECK(
      !bounds.is_discrete() && bounds.high()
                                   .sub(bounds.low())
                                   .isfinite()
                                   .logical_and(bounds.high().gt(bounds.low()))
                                   .all()
                                   .item<bool>(),
      "SampleTanhNormal needs finite bounds with low < high, not ", bounds);
  sampler->SetSpec(Composite{{action, bounds}});
  return sampler;
}

ModulePtr SampleDelta(const Key& value, const Key& action,
                      const SamplerOptions& options) {
  return std::make_shared<ActionSampler>(
      "SampleDelta", std::vector{value}, action, Unmasked(options),
      [](const ActionSampler& /*self*/, const Inputs& inputs) {
        return std::make_unique<DeltaDistribution>(inputs[0]);
      },
      [](auto&&... /*unused*/) { return "it has no kernel"; });
}

ModulePtr LearnedScale(int64_t size, const Key& loc, const Key& scale,
                       double initial) {
  TORCH_CHECK(initial > 0 && std::isfinite(initial),
              "a scale must be positive and finite, not ", initial);
  return internal::plan::WithHook(
      std::make_shared<ScaleModule>(size, loc, scale, initial),
      LowerLearnedScale);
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
  return internal::plan::WithHook(Wrap(split, {both}, {loc, scale}),
                                  LowerSplit);
}

ModulePtr internal::WithActionForm(ModulePtr sampler, const Spec& spec) {
  dynamic_cast<ActionSampler&>(*sampler).SetForm(spec);
  return sampler;
}

}  // namespace tandem
