// Where policies run, and what it takes for them to repeat there.
#ifndef TANDEM_DISTRIBUTED_DEVICE_DEVICES_H_
#define TANDEM_DISTRIBUTED_DEVICE_DEVICES_H_

#include <c10/core/Device.h>

#include <string_view>

#include "tandem/base/rng.h"

namespace tandem::internal {

// From a name such as "cuda:1", and with an index unless it is the CPU. Throws
// ArgError if it is not there.
at::Device FindDevice(std::string_view name);

// ScopedSeed reaches only the CPU's generator. This seeds that of a CUDA
// device, for good.
void SeedDevice(at::Device device, Rng rng);

// libtorch's settings for the whole process. They matter only on CUDA, and must
// precede its first use.
void UseDeterministicAlgorithms();
bool UsesDeterministicAlgorithms();

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_DEVICE_DEVICES_H_
