#ifndef TANDEM_KERNELS_SWITCH_H_
#define TANDEM_KERNELS_SWITCH_H_

#include <string>

namespace tandem {

// Turns Tandem's CPU kernels on (the default) or off. With them off, everything
// runs through ATen, which is slower and differs only in rounding. Call it
// before any work starts.
void SetKernelsEnabled(bool enabled);
bool KernelsEnabled();

// The instruction set that the kernels use on this CPU, such as "AVX2".
std::string KernelInstructionSet();

}  // namespace tandem

#endif  // TANDEM_KERNELS_SWITCH_H_
