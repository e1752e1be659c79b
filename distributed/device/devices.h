// Where policies run.
#ifndef TANDEM_DISTRIBUTED_DEVICE_DEVICES_H_
#define TANDEM_DISTRIBUTED_DEVICE_DEVICES_H_

#include <c10/core/Device.h>

#include <string>
#include <string_view>
#include <vector>

namespace tandem::internal {

// From a name such as "cuda:1", and with an index unless it is the CPU. Throws
// ArgError if it is not there.
at::Device FindDevice(std::string_view name);

// With each name of a kind alone, such as "cuda", replaced by all of that kind
// that this process sees. Throws ArgError as FindDevice.
std::vector<std::string> EachDevice(const std::vector<std::string>& names);

// For a process that is one of several on a machine: a kind alone means the one
// for its local rank under torchrun or srun.
at::Device OwnDevice(const std::string& name);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_DEVICE_DEVICES_H_
