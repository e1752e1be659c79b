#ifndef TANDEM_KERNELS_SWITCH_H_
#define TANDEM_KERNELS_SWITCH_H_

#include <string>

namespace tandem {

// The one switch for Tandem's own CPU kernels, which are on by default. With
// them off, everything runs through ATen: slower, and equal but for rounding.
// Set it before any work starts.
void SetKernelsEnabled(bool enabled);
bool KernelsEnabled();

// The instruction set that the kernels use on this CPU, such as "AVX2".
std::string KernelInstructionSet();

}  // namespace tandem

#endif  // TANDEM_KERNELS_SWITCH_H_
