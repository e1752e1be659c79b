#ifndef TANDEM_TENSORDICT_CORE_HOLDS_H_
#define TANDEM_TENSORDICT_CORE_HOLDS_H_

#include <algorithm>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Whether this very tensor is one of its leaves.
inline bool Holds(const TensorDict& all, const at::Tensor& tensor) {
  return std::ranges::any_of(all.Leaves(), [&](const TensorDict::Leaf& leaf) {
    return leaf.second.is_same(tensor);
  });
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_HOLDS_H_
