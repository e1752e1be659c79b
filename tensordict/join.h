// Joining containers that have the same keys, in whatever order. tensordict.h
// has LazyStack for those that do not.

#ifndef TANDEM_TENSORDICT_JOIN_H_
#define TANDEM_TENSORDICT_JOIN_H_

#include <cstdint>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Along a new batch dim, or an existing one. The result has a device if all
// parts have the same.
TensorDict Stack(const std::vector<TensorDict>& parts, int64_t dim = 0);
TensorDict Cat(const std::vector<TensorDict>& parts, int64_t dim = 0);

// The same, but straight into the tensors of `out`, which must have the
// result's batch size and keys, and may have more keys.
void StackInto(TensorDict& out, const std::vector<TensorDict>& parts,
               int64_t dim = 0);
void CatInto(TensorDict& out, const std::vector<TensorDict>& parts,
             int64_t dim = 0);

// With every lazy stack in it stacked for real. Throws if members differ in
// keys or shapes.
TensorDict Densify(const TensorDict& data);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_JOIN_H_
