// Fixed changes of scale. By default each acts on "observation", "reward" or
// "action", as its name says.

#ifndef TANDEM_ENVS_TRANSFORMS_SCALING_H_
#define TANDEM_ENVS_TRANSFORMS_SCALING_H_

#include "tandem/envs/transforms/transform_keys.h"
#include "tandem/modules/transform.h"

namespace tandem {

// (x - loc) / scale. Both broadcast to an entry's own shape, and integers
// become float32.
TransformPtr ObservationNorm(const at::Tensor& loc, const at::Tensor& scale,
                             const TransformKeys& keys = {});

// reward * scale + loc
TransformPtr RewardScaling(double scale, double loc = 0,
                           const TransformKeys& keys = {});

TransformPtr RewardClipping(double low, double high,
                            const TransformKeys& keys = {});

// The next two take their bounds from the environment's specs, so elsewhere
// they need TransformSpecs first.

// The caller may give any action, and the environment gets the nearest that it
// allows.
TransformPtr ActionClipping(const TransformKeys& keys = {});

// Maps the caller's actions from `low` to `high` onto the environment's finite
// bounds, and clips those outside.
TransformPtr ActionRescaling(double low = -1, double high = 1,
                             const TransformKeys& keys = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_SCALING_H_
