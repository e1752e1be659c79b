#include "tandem/distributed/device/switches.h"

#include <ATen/Context.h>

#include <cstdlib>

#include "tandem/accelerator/captured_step.h"
#include "tandem/kernels/switch.h"

namespace tandem::internal {

Switches CurrentSwitches() {
  return {.kernels = KernelsEnabled(),
          .capture = CaptureEnabled(),
          .precision = CurrentPrecision(),
          .deterministic = at::globalContext().deterministicAlgorithms()};
}

void SetSwitches(const Switches& switches) {
  SetKernelsEnabled(switches.kernels);
  SetCaptureEnabled(switches.capture);
  SetPrecision(switches.precision);
  if (!switches.deterministic) return;
  // libtorch refuses cuBLAS otherwise.
  setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*replace=*/0);
  at::globalContext().setDeterministicAlgorithms(true, /*warn_only=*/false);
  at::globalContext().setDeterministicCuDNN(true);
  at::globalContext().setBenchmarkCuDNN(false);
}

}  // namespace tandem::internal
