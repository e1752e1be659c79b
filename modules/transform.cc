#include "tandem/modules/transform.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include "tandem/modules/core/composition.h"

namespace tandem {
namespace {

class Composition final : public Transform {
 public:
  explicit Composition(std::vector<TransformPtr> parts)
      : parts_(std::move(parts)) {
    TORCH_CHECK(std::ranges::count(parts_, nullptr) == 0,
                "cannot compose a null transform");
  }

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    for (const TransformPtr& part : parts_)
      specs = part->TransformSpecs(std::move(specs));
    return specs;
  }

  TensorDict Forward(TensorDict data, const Context& context) override {
    for (const TransformPtr& part : parts_)
      data = part->Forward(std::move(data), context);
    return data;
  }

  TensorDict Inverse(TensorDict data, const Context& context) override {
    for (const TransformPtr& part : std::views::reverse(parts_))
      data = part->Inverse(std::move(data), context);
    return data;
  }

  TensorDict Step(const TensorDict& input, TensorDict next,
                  const Context& context) override {
    for (const TransformPtr& part : parts_)
      next = part->Step(input, std::move(next), context);
    return next;
  }

  TensorDict Reset(const at::Tensor& mask, TensorDict observation,
                   const Context& context) override {
    for (const TransformPtr& part : parts_)
      observation = part->Reset(mask, std::move(observation), context);
    return observation;
  }

  TensorDict Save() const override {
    TensorDict state;
    for (size_t i = 0; i < parts_.size(); ++i)
      state.Set(std::to_string(i), parts_[i]->Save());
    return state;
  }

  void Load(const TensorDict& state) override {
    for (size_t i = 0; i < parts_.size(); ++i)
      parts_[i]->Load(state.GetNested(std::to_string(i)));
  }

  TensorDict Run(const TensorDict& input, InnerStep inner,
                 const Context& context) override {
    return RunFirst(parts_.size(), input, inner, context);
  }

  TensorDict Statistics() const override {
    TensorDict all;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const TensorDict own = parts_[i]->Statistics();
      if (!own.Keys().empty()) all.Set(std::to_string(i), own);
    }
    return all;
  }

  void Learn(const TensorDict& rollout, SumOverLearners sum) override {
    for (const TransformPtr& part : parts_) part->Learn(rollout, sum);
  }

  const std::vector<TransformPtr>& parts() const { return parts_; }

 private:
  TensorDict RunFirst(size_t count, const TensorDict& input, InnerStep inner,
                      const Context& context) {
    if (count == 0) return inner(input);
    return parts_[count - 1]->Run(
        input,
        [&](const TensorDict& own) {
          return RunFirst(count - 1, own, inner, context);
        },
        context);
  }

  std::vector<TransformPtr> parts_;
};

}  // namespace

const std::vector<TransformPtr>* internal::ComposedParts(
    const Transform& transform) {
  const auto* composition = dynamic_cast<const Composition*>(&transform);
  return composition == nullptr ? nullptr : &composition->parts();
}

TransformPtr Compose(std::vector<TransformPtr> transforms) {
  return std::make_shared<Composition>(std::move(transforms));
}

}  // namespace tandem
