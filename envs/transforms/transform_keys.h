#ifndef TANDEM_ENVS_TRANSFORMS_TRANSFORM_KEYS_H_
#define TANDEM_ENVS_TRANSFORMS_TRANSFORM_KEYS_H_

#include <vector>

#include "tandem/tensordict/key.h"

namespace tandem {

// In each direction the in-keys are read and the out-keys written; without
// out-keys, the in-keys are replaced. An entry that the data lacks is skipped,
// but an environment must have it.
struct TransformKeys {
  // For the environment's output.
  std::vector<Key> in_keys;
  std::vector<Key> out_keys;
  // For its input: the caller's names, and the environment's.
  std::vector<Key> in_keys_inv;
  std::vector<Key> out_keys_inv;
};

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_TRANSFORM_KEYS_H_
