#include "tandem/kernels/switch.h"

#include <atomic>

#include "hwy/targets.h"
#include "tandem/kernels/matmul.h"

namespace tandem {
namespace {

std::atomic<bool> kernels_enabled = true;

}  // namespace

void SetKernelsEnabled(bool enabled) { kernels_enabled = enabled; }

bool KernelsEnabled() { return kernels_enabled; }

std::string KernelInstructionSet() {
  return hwy::TargetName(internal::kernels::DispatchedTarget());
}

}  // namespace tandem
