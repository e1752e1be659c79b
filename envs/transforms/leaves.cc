#include "tandem/envs/transforms/leaves.h"

#include <optional>
#include <utility>
#include <vector>

#include "tandem/envs/transforms/casts.h"
#include "tandem/modules/core/composition.h"

namespace tandem::internal {

std::vector<Transform*> LeavesOf(Transform& transform) {
  if (const auto* outer = dynamic_cast<TransformWrapper*>(&transform))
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

}  // namespace tandem::internal
