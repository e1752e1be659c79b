// The keys of a step, and tests on keys.

#ifndef TANDEM_SPECS_STEP_KEYS_H_
#define TANDEM_SPECS_STEP_KEYS_H_

#include <algorithm>
#include <optional>
#include <vector>

#include "tandem/tensordict/key.h"

namespace tandem::internal {

inline bool Has(const std::vector<Key>& keys, const Key& key) {
  return std::ranges::count(keys, key) > 0;
}

inline constexpr const char* kIsInit = "is_init";

inline Key Next(const Key& key) { return Key("next") / key; }

// The inverse of Next, or nothing for a key that is not under "next".
inline std::optional<Key> WithinNext(const Key& key) {
  if (key.names().size() < 2 || key.names().front() != "next")
    return std::nullopt;
  return Key(key.names().subspan(1));
}

// Whether `key` is `outer`, or lies under it.
inline bool IsWithin(const Key& key, const Key& outer) {
  return std::ranges::mismatch(outer.names(), key.names()).in1 ==
         outer.names().end();
}

}  // namespace tandem::internal

#endif  // TANDEM_SPECS_STEP_KEYS_H_
