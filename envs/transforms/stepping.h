// Transforms that govern how an environment is stepped. Outside one they change
// nothing.

#ifndef TANDEM_ENVS_TRANSFORMS_STEPPING_H_
#define TANDEM_ENVS_TRANSFORMS_STEPPING_H_

#include <cstdint>

#include "tandem/modules/transform.h"

namespace tandem {

// Repeats each action `frames` times, and sums the rewards. A row whose episode
// ends early returns its final step. While other rows continue it is still
// stepped, and those results are ignored.
TransformPtr FrameSkip(int64_t frames);

// Declares that the observation `mask` is nonzero for the legal categories of
// `action`, in the shape that Spec::WithMask takes. Random actions then obey
// it, and an illegal action is an error. It goes after any FrameSkip.
TransformPtr ActionMask(const Key& mask = "action_mask",
                        const Key& action = "action");

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_STEPPING_H_
