// Operations on the keys of a TensorDict. None copies a tensor, unless it has
// to read one from a lazy stack as a whole: to pop it, to move it out of the
// stack, or to flatten a stack that is nested.

#ifndef TANDEM_TENSORDICT_KEY_OPS_H_
#define TANDEM_TENSORDICT_KEY_OPS_H_

#include <optional>
#include <string_view>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// A new container without `keys`, which need not be present.
TensorDict Exclude(const TensorDict& data, const std::vector<Key>& keys);

// Erases an entry and returns it, or nothing if there is none.
std::optional<TensorDict::Value> Pop(TensorDict& data, const Key& key);

// Moves an entry, replacing any that is under `to`.
void Rename(TensorDict& data, const Key& from, const Key& to);

// FlattenKeys turns {"next", "reward"} into "next.reward", and UnflattenKeys
// does the reverse. Both return new containers. They throw if two entries would
// get the same key, or one key would be both a tensor's and a container's.
// Flattening drops empty containers.
TensorDict FlattenKeys(const TensorDict& data,
                       std::string_view separator = ".");
TensorDict UnflattenKeys(const TensorDict& data,
                         std::string_view separator = ".");

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_KEY_OPS_H_
