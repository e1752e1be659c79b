#include "tandem/envs/transforms/transformed_env.h"

#include <functional>
#include <utility>
#include <vector>

#include "tandem/envs/step_layout.h"
#include "tandem/modules/core/in_place.h"

namespace tandem {
namespace {

class TransformedEnv final : public Env {
 public:
  TransformedEnv(std::unique_ptr<Env> base, TransformPtr transform)
      : Env(transform->TransformSpecs(base->specs())),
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

 private:
  internal::BoundEnv DoBind(const TensorDict& steps,
                            const std::vector<Key>& carried) override {
    const std::optional<internal::InPlace> own =
        internal::BindInPlace(*transform_, steps);
    if (!own) return internal::BindStepAndReset(*this, steps, carried);
    const auto followed =
        [](internal::StepFunction first,
           const std::vector<std::function<void(int64_t)>>& rest) {
          return [first = std::move(first), rest](int64_t t,
                                                  const Context& context) {
            first(t, context);
            for (const auto& run : rest) run(t);
          };
        };
    const internal::BoundEnv inner = internal::Bind(*base_, steps, carried);
    return {
        .step = followed(inner.step, own->step),
        .reset_finished = followed(inner.reset_finished, own->reset_finished)};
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
  return std::make_unique<TransformedEnv>(std::move(base),
                                          std::move(transform));
}

}  // namespace tandem
