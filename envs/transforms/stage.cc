#include "tandem/envs/transforms/stage.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/envs/step_slots.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/modules/core/composition.h"

namespace tandem::internal {

void Stage::BeforeStep(Task task) {
  step = [inner = std::move(step), task = std::move(task)](
             Input input, const Context& context) {
    task();
    inner(input, context);
  };
}

void Stage::AfterStep(Task task) {
  step = [inner = std::move(step), task = std::move(task)](
             Input input, const Context& context) {
    inner(input, context);
    task();
  };
}

void Stage::AfterReset(std::function<void(Mask)> task) {
  reset = [inner = std::move(reset), task = std::move(task)](
              Mask mask, const Context& context) {
    inner(mask, context);
    if (std::ranges::find(mask, true) != mask.end()) task(mask);
  };
}

void Stage::HideComingReset() {
  step = [inner = std::move(step)](Input input, const Context& context) {
    inner(input, Unforeseen(context));
  };
  reset = [inner = std::move(reset)](Mask mask, const Context& context) {
    inner(mask, Unforeseen(context));
  };
}

std::vector<Transform*> LeavesOf(Transform& transform) {
  if (const auto* outer = dynamic_cast<Enclosing*>(&transform))
    return LeavesOf(outer->enclosed());
  if (auto* cast = dynamic_cast<DeviceCastTransform*>(&transform))
    return {&InsideOf(*cast)};
  const std::vector<TransformPtr>* parts = ComposedParts(transform);
  if (parts == nullptr) return {&transform};
  std::vector<Transform*> leaves;
  for (const TransformPtr& part : *parts) {
    const std::vector<Transform*> own = LeavesOf(*part);
    leaves.insert(leaves.end(), own.begin(), own.end());
  }
  return leaves;
}

std::optional<Stage> Extended(Stage stage, Transform& transform) {
  for (TensorDict* own : {&stage.inputs, &stage.next, &stage.fresh})
    *own = own->ShallowCopy();
  for (Transform* leaf : LeavesOf(transform)) {
    stage.step = [inner = std::move(stage.step), leaf](Stage::Input input,
                                                       const Context& context) {
      inner([&] { return leaf->Inverse(input().ShallowCopy(), context); },
            context);
    };
    auto* staged = dynamic_cast<Staged*>(leaf);
    if (staged == nullptr || !staged->Extend(stage)) return std::nullopt;
  }
  return stage;
}

at::Tensor BufferLike(const at::Tensor& tensor) {
  return at::zeros(tensor.sizes(), tensor.options());
}

void Adopt(at::Tensor& state, const at::Tensor& own) {
  if (state.is_same(own)) return;
  TORCH_CHECK(state.sizes() == own.sizes(), kServesOne);
  state = own.copy_(state);
}

}  // namespace tandem::internal
