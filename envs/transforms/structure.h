// Transforms that change which entries there are, and under which keys.

#ifndef TANDEM_ENVS_TRANSFORMS_STRUCTURE_H_
#define TANDEM_ENVS_TRANSFORMS_STRUCTURE_H_

#include <vector>

#include "tandem/envs/transforms/transform_keys.h"
#include "tandem/modules/transform.h"

namespace tandem {

// Moves entries to their out-keys, in either direction.
TransformPtr RenameKeys(const TransformKeys& keys);

// Keep only these observations, or all but these. A key may lead to a nested
// container. Rewards, flags and "raw" always stay; outside an environment, so
// do "action" and "next", within which the same is done.
TransformPtr SelectKeys(const std::vector<Key>& keys);
TransformPtr ExcludeKeys(const std::vector<Key>& keys);

// Replaces observations by one vector of all their elements, in at least
// float32. Without in-keys it takes every observation of the environment but
// action masks and "raw", in the order of their keys.
TransformPtr CatTensors(const std::vector<Key>& in_keys = {},
                        const Key& out_key = "observation");

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_STRUCTURE_H_
