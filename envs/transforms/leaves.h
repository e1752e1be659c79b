// The transforms inside a composed or a wrapped one.

#ifndef TANDEM_ENVS_TRANSFORMS_LEAVES_H_
#define TANDEM_ENVS_TRANSFORMS_LEAVES_H_

#include <optional>
#include <string>
#include <vector>

#include "tandem/envs/transforms/stage.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

// A second base for a transform that stands for another.
class TransformWrapper {
 public:
  virtual ~TransformWrapper() = default;

  virtual Transform& enclosed() const = 0;
  virtual std::string name() const = 0;
};

// Those that do its work, in order.
std::vector<Transform*> LeavesOf(Transform& transform);

// Nothing unless all its leaves are Staged, and can.
std::optional<Stage> Extended(Stage stage, Transform& transform);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_TRANSFORMS_LEAVES_H_
