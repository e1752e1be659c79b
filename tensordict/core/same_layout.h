#ifndef TANDEM_TENSORDICT_CORE_SAME_LAYOUT_H_
#define TANDEM_TENSORDICT_CORE_SAME_LAYOUT_H_

#include <string_view>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Throws "`complaint`: the first difference" unless both have the same batch
// size, and tensors of the same shapes and dtypes under the same keys. Devices
// and the order of keys may differ.
void CheckSameLayout(const TensorDict& actual, const TensorDict& expected,
                     std::string_view complaint);

// True only if both have one batch dim, and the same layout but for its size.
// It is quick, and may miss some that do.
bool RowsPlainlyMatch(const TensorDict& a, const TensorDict& b);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_SAME_LAYOUT_H_
