#ifndef TANDEM_MODULES_CORE_COMPOSITION_H_
#define TANDEM_MODULES_CORE_COMPOSITION_H_

#include <vector>

#include "tandem/modules/transform.h"

namespace tandem::internal {

// What Compose has made it of. Null for any other transform.
const std::vector<TransformPtr>* ComposedParts(const Transform& transform);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_COMPOSITION_H_
