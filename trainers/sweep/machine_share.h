#ifndef TANDEM_TRAINERS_SWEEP_MACHINE_SHARE_H_
#define TANDEM_TRAINERS_SWEEP_MACHINE_SHARE_H_

#include <cstdint>

#include "tandem/base/args.h"

namespace tandem::internal {

// The parts of a machine's cores and of its memory that a run takes.
struct MachineShare {
  // A run on a GPU takes all, since only the user knows how many fit there. A
  // config that cannot be used takes as little as any.
  static MachineShare Of(const Args& config, int cores, int64_t memory_bytes);

  double cores = 0;
  double memory = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_MACHINE_SHARE_H_
