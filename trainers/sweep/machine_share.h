#ifndef TANDEM_TRAINERS_SWEEP_MACHINE_SHARE_H_
#define TANDEM_TRAINERS_SWEEP_MACHINE_SHARE_H_

#include <cstdint>

#include "tandem/base/args.h"

namespace tandem::internal {

// The part of this machine that a run keeps busy: of its cores or of its
// memory, whichever is more. A run on a GPU takes all, since only the user
// knows how many fit there. A config that cannot be used takes as little as
// any.
double MachineShareOf(const Args& config, int cores, int64_t memory_bytes);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_MACHINE_SHARE_H_
