#ifndef TANDEM_TENSORDICT_CORE_RESTORE_H_
#define TANDEM_TENSORDICT_CORE_RESTORE_H_

#include <ATen/core/grad_mode.h>

#include <string_view>

#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Copies `saved` into the tensors of `own`, which may be parameters. Throws as
// CheckSameLayout, having changed nothing.
inline void Restore(TensorDict own, const TensorDict& saved,
                    std::string_view complaint) {
  const at::NoGradGuard no_grad;
  CheckSameLayout(saved, own, complaint);
  own.UpdateInPlace(saved);
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_RESTORE_H_
