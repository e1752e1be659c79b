#include "tandem/envs/transforms/transformed_env.h"

#include <c10/util/Type.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/transforms/general_stages.h"
#include "tandem/envs/transforms/leaves.h"
#include "tandem/modules/core/composition.h"

namespace tandem {
namespace {

// A transform that is no composition, with the specs outside it.
struct ChainLink {
  TransformPtr transform;
  EnvSpecs specs;
};

void AddLinks(const TransformPtr& transform, EnvSpecs& specs,
              std::vector<ChainLink>& chain) {
  if (const std::vector<TransformPtr>* parts =
          internal::ComposedParts(*transform)) {
    for (const TransformPtr& part : *parts) AddLinks(part, specs, chain);
    return;
  }
  specs = transform->TransformSpecs(std::move(specs));
  chain.push_back({transform, specs});
}

std::string NameOfTransform(const Transform& transform) {
  const auto* named =
      dynamic_cast<const internal::TransformWrapper*>(&transform);
  return "the transform " + (named != nullptr
                                 ? named->name()
                                 : c10::demangle(typeid(transform).name()));
}

class TransformedEnv final : public Env {
 public:
  TransformedEnv(EnvSpecs specs, std::vector<ChainLink> chain,
                 std::unique_ptr<Env> base, TransformPtr transform)
      : Env(std::move(specs)),
        chain_(std::move(chain)),
        base_(std::move(base)),
        transform_(std::move(transform)),
        base_keys_(
            internal::KeysOf({base_->specs().observation, base_->specs().reward,
                              base_->specs().done})) {}

  std::optional<EnvSnapshot> Save() const override {
    std::optional<EnvSnapshot> snapshot = base_->Save();
    if (snapshot) {
      snapshot->state = TensorDict({{"base", snapshot->state},
                                    {"transform", transform_->Save().Clone()}},
                                   {});
    }
    return snapshot;
  }

  void Load(const EnvSnapshot& snapshot) override {
    base_->Load({.version = snapshot.version,
                 .state = snapshot.state.GetNested("base")});
    transform_->Load(snapshot.state.GetNested("transform").Clone());
  }

  bool ResetsEveryStep() const override { return base_->ResetsEveryStep(); }

 private:
  internal::BoundEnv DoBind(const TensorDict& steps,
                            const std::vector<Key>& carried) override {
    if (std::optional<internal::Stage> stage = MakeStage(carried)) {
      if (std::optional<internal::BoundEnv> bound =
              BindStage(*std::move(stage), specs(), steps))
        return *std::move(bound);
    }
    return internal::BindStepAndReset(*this, steps, carried);
  }

  // Nothing if any data is not on the CPU.
  std::optional<internal::Stage> MakeStage(const std::vector<Key>& carried) {
    if (!internal::AreOnCpu(base_->specs()) ||
        !std::ranges::all_of(chain_, internal::AreOnCpu, &ChainLink::specs)) {
      return std::nullopt;
    }
    auto* const nested = dynamic_cast<TransformedEnv*>(base_.get());
    std::optional<internal::Stage> inner =
        nested == nullptr ? std::nullopt : nested->MakeStage(carried);
    internal::Stage stage =
        inner ? *std::move(inner) : internal::StageOf(*base_, carried);
    // Neighbours on the general path share a stage, which is made again as each
    // joins.
    std::vector<TransformPtr> general;
    internal::Stage within;
    for (const auto& [transform, outer] : chain_) {
      if (std::optional<internal::Stage> own = Extended(stage, *transform)) {
        stage = *std::move(own);
        general.clear();
        continue;
      }
      if (general.empty()) within = stage;
      general.push_back(transform);
      within.general.push_back(
          {NameOfTransform(*transform), "it works through TensorDicts"});
      stage = GeneralStage(within, Compose(general), outer);
    }
    return stage;
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    const TensorDict inner =
        base_->Reset(mask, internal::ZeroRoot(base_->specs()), context);
    observation = transform_->Reset(
        mask, inner.Select(internal::KeysOf({base_->specs().observation})),
        context);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override {
    // State that the policy left in "next" goes along, for a Primer further in.
    const auto inner = [&](const TensorDict& own) {
      return base_->Step(own.ShallowCopy(), context)
          .GetNested("next")
          .Select(base_keys_);
    };
    next = transform_->Run(input, inner, context);
  }

  std::vector<ChainLink> chain_;
  std::unique_ptr<Env> base_;
  TransformPtr transform_;
  // Of what a step of the base gives.
  std::vector<Key> base_keys_;
};

}  // namespace

std::unique_ptr<Env> Transformed(std::unique_ptr<Env> base,
                                 TransformPtr transform) {
  TORCH_CHECK(base != nullptr && transform != nullptr,
              "Transformed needs an environment and a transform");
  EnvSpecs specs = base->specs();
  std::vector<ChainLink> chain;
  AddLinks(transform, specs, chain);
  return std::make_unique<TransformedEnv>(std::move(specs), std::move(chain),
                                          std::move(base),
                                          std::move(transform));
}

}  // namespace tandem
