// Transforms that govern how an environment is stepped. Outside one they change
// nothing.

#ifndef TANDEM_ENVS_TRANSFORMS_STEPPING_H_
#define TANDEM_ENVS_TRANSFORMS_STEPPING_H_

#include <cstdint>

#include "tandem/modules/transform.h"

namespace tandem {

// Takes each action `frames` times, and adds up the rewards. A row whose
// episode ends on the way gives what it had at that moment; while other rows go
// on it is still stepped, and the results are ignored.
TransformPtr FrameSkip(int64_t frames);

// Says that the observation `mask` is nonzero for the categories that `action`
// may take next, in the shape that Spec::WithMask takes. Random actions then
// obey it, and any other action that does not is an error. It goes after any
// FrameSkip.
TransformPtr ActionMask(const Key& mask = "action_mask",
                        const Key& action = "action");

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_STEPPING_H_
