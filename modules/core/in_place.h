// Transforms that can do their work within a collector's buffers.

#ifndef TANDEM_MODULES_CORE_IN_PLACE_H_
#define TANDEM_MODULES_CORE_IN_PLACE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "tandem/modules/transform.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Each follows its namesake in the BoundEnv of the environment inside, and is
// given the time step.
struct InPlace {
  std::vector<std::function<void(int64_t)>> step;
  std::vector<std::function<void(int64_t)>> reset_finished;
};

// A second base for a Transform that leaves the actions and the flags alone.
class WorksInPlace {
 public:
  virtual ~WorksInPlace() = default;

  // Nothing if it cannot work in these buffers.
  virtual std::optional<InPlace> BindInPlace(const TensorDict& steps) = 0;
};

inline std::optional<InPlace> BindInPlace(Transform& transform,
                                          const TensorDict& steps) {
  auto* const able = dynamic_cast<WorksInPlace*>(&transform);
  return able == nullptr ? std::nullopt : able->BindInPlace(steps);
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_IN_PLACE_H_
