#ifndef TANDEM_TRAINERS_CHECKPOINT_WEIGHTS_DIGEST_H_
#define TANDEM_TRAINERS_CHECKPOINT_WEIGHTS_DIGEST_H_

#include <string>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// The SHA-256, in hex, of the tensors' row-major bytes, one after the other in
// the order of their keys.
std::string WeightsSha256(const TensorDict& weights);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CHECKPOINT_WEIGHTS_DIGEST_H_
