#ifndef TANDEM_ENVS_TRANSFORMS_TRANSFORMED_ENV_H_
#define TANDEM_ENVS_TRANSFORMS_TRANSFORMED_ENV_H_

#include <memory>

#include "tandem/envs/env.h"
#include "tandem/modules/transform.h"

namespace tandem {

// Wraps `base` in a transform; use Compose for several. A stateful transform
// must not be shared between environments. The result has snapshots if `base`
// does.
std::unique_ptr<Env> Transformed(std::unique_ptr<Env> base,
                                 TransformPtr transform);

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_TRANSFORMED_ENV_H_
