#include "tandem/envs/transforms/primer.h"

#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "tandem/envs/transforms/keyed.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using internal::kIsInit;

class InitTrackerTransform final : public Transform, public internal::Staged {
 public:
  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    internal::WarnIfReplaces(specs, kIsInit);
    specs.observation.Set(kIsInit, specs.done["done"]);
    return specs;
  }

  TensorDict Step(const TensorDict& /*input*/, TensorDict next,
                  const Context& /*context*/) override {
    return next.Set(kIsInit, at::zeros_like(next.Get("done")));
  }

  TensorDict Reset(const at::Tensor& mask, TensorDict observation,
                   const Context& /*context*/) override {
    return observation.Set(kIsInit, mask.unsqueeze(-1));
  }

  bool Uses(const Key& /*key*/) const override { return false; }

  bool Extend(internal::Stage& stage) override {
    stage.next.Set(kIsInit, internal::BufferLike(stage.next["done"]));
    stage.fresh.Set(kIsInit, stage.next[kIsInit].logical_not());
    return true;
  }
};

class PrimerTransform final : public Transform, public internal::Staged {
 public:
  explicit PrimerTransform(const Composite& state)
      : row_(internal::PerElement(state)) {}

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    batched_.clear();
    for (const auto& [key, spec] : row_.Leaves()) {
      TORCH_CHECK(!specs.observation.Has(key) && !specs.action.Has(key) &&
                      !specs.reward.Has(key) && !specs.done.Has(key),
                  "cannot prime ", key, ", which the environment has already");
      specs.observation.Set(
          key, spec.Expand(internal::ReplacePrefix(spec.shape(), 0,
                                                   specs.observation.shape())));
      batched_.emplace_back(key, specs.observation[key]);
    }
    return specs;
  }

  // Outside an environment, it supplies what is missing.
  TensorDict Forward(TensorDict data, const Context& /*context*/) override {
    for (const auto& [key, spec] : row_.Leaves()) {
      if (!data.Contains(key)) data.Set(key, spec.Zero(data.batch_size()));
    }
    return data;
  }

  TensorDict Step(const TensorDict& input, TensorDict next,
                  const Context& /*context*/) override {
    for (const auto& [key, spec] : batched_) {
      const Key written = internal::Next(key);
      next.Set(key, input.Get(input.Contains(written) ? written : key));
    }
    return next;
  }

  TensorDict Reset(const at::Tensor& /*mask*/, TensorDict observation,
                   const Context& /*context*/) override {
    for (const auto& [key, spec] : batched_) observation.Set(key, spec.Zero());
    return observation;
  }

  bool Uses(const Key& /*key*/) const override { return false; }

  bool Extend(internal::Stage& stage) override {
    for (const auto& [key, spec] : batched_) {
      const at::Tensor state = spec.Zero();
      stage.inputs.Set(
          internal::Has(stage.carried, key) ? internal::Next(key) : key, state);
      stage.next.Set(key, state);
      stage.fresh.Set(key, spec.Zero());
    }
    return true;
  }

 private:
  Composite row_;
  std::vector<std::pair<Key, Spec>> batched_;
};

bool NeedsPrimers(const TensorDictModule& model) {
  return internal::Has(model.in_keys(), kIsInit) ||
         !internal::StatesIn({&model}).empty();
}

TransformPtr PrimersForAll(
    const std::vector<const TensorDictModule*>& modules) {
  std::vector<TransformPtr> transforms;
  if (std::ranges::any_of(modules, [](const TensorDictModule* module) {
        return NeedsPrimers(*module);
      })) {
    transforms.push_back(InitTracker());
  }
  for (const Composite& state : internal::StatesIn(modules))
    transforms.push_back(Primer(state));
  return Compose(std::move(transforms));
}

}  // namespace

TransformPtr InitTracker() { return std::make_shared<InitTrackerTransform>(); }

TransformPtr Primer(const Composite& state) {
  return std::make_shared<PrimerTransform>(state);
}

TransformPtr PrimersFor(const ModulePtr& model) {
  return PrimersFor(Model{.policy = model});
}

TransformPtr PrimersFor(const Model& model) {
  TORCH_CHECK(model.policy != nullptr, "PrimersFor needs a model, not null");
  std::vector<const TensorDictModule*> modules = {model.policy.get()};
  if (model.value != nullptr) modules.push_back(model.value.get());
  return PrimersForAll(modules);
}

std::unique_ptr<Env> internal::Primed(std::unique_ptr<Env> env,
                                      const ModulePtr& policy) {
  if (!NeedsPrimers(*policy)) return env;
  return Transformed(std::move(env), PrimersFor(policy));
}

}  // namespace tandem
