#ifndef TANDEM_TENSORDICT_CONSOLIDATE_H_
#define TANDEM_TENSORDICT_CONSOLIDATE_H_

#include <optional>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

struct ConsolidateOptions {
  // Where the buffer is. By default where the tensors are, which must then be
  // one device.
  std::optional<at::Device> device;
  bool pinned = false;        // For a buffer on the CPU.
  bool non_blocking = false;  // As in TensorDict::To.
};

// A locked container whose tensors are contiguous views of one buffer, without
// gradients, each at a multiple of 64 bytes.
//
// Moving to another device this way takes one transfer, however many tensors
// there are. One that is consolidated already is not packed again, and is
// shared if it need not move.
TensorDict Consolidate(const TensorDict& data,
                       const ConsolidateOptions& options = {});

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_CONSOLIDATE_H_
