// Joining containers that have the same keys, in whatever order. tensordict.h
// has LazyStack for those that do not.

#ifndef TANDEM_TENSORDICT_JOIN_H_
#define TANDEM_TENSORDICT_JOIN_H_

#include <cstdint>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Stack joins along a new batch dim, and Cat along an existing one. The result
// has a device if all parts have the same.
TensorDict Stack(const std::vector<TensorDict>& parts, int64_t dim = 0);
TensorDict Cat(const std::vector<TensorDict>& parts, int64_t dim = 0);

// The same, but straight into the tensors of `out`, which must have the
// result's batch size and keys, and may have more keys.
void StackInto(TensorDict& out, const std::vector<TensorDict>& parts,
               int64_t dim = 0);
void CatInto(TensorDict& out, const std::vector<TensorDict>& parts,
             int64_t dim = 0);

// Replaces every lazy stack by stacked tensors. Throws if members differ in
// keys or shapes.
TensorDict Densify(const TensorDict& data);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_JOIN_H_
