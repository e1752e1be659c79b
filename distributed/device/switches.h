#ifndef TANDEM_DISTRIBUTED_DEVICE_SWITCHES_H_
#define TANDEM_DISTRIBUTED_DEVICE_SWITCHES_H_

#include "tandem/accelerator/precision.h"

namespace tandem::internal {

// How a whole process computes. All processes of a job must agree.
struct Switches {
  bool kernels = true;
  bool capture = true;
  Precision precision = Precision::kFloat32;
  // It matters only on CUDA, and must precede its first use.
  bool deterministic = false;
};

Switches CurrentSwitches();

// It never turns `deterministic` off, which the program may have asked libtorch
// for.
void SetSwitches(const Switches& switches);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_DEVICE_SWITCHES_H_
