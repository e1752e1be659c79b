#ifndef TANDEM_ENVS_DEVICE_DEVICE_SIMULATOR_H_
#define TANDEM_ENVS_DEVICE_DEVICE_SIMULATOR_H_

#include <memory>

#include "tandem/envs/device/device_steps.h"
#include "tandem/envs/env.h"

namespace tandem::internal {

// For buffers on the policy's device. If the environment's ResetsEveryStep is
// true, and all of its snapshot is there, a whole step is one graph. Otherwise
// that is only the policy.
std::unique_ptr<DeviceSteps> StepsForDeviceSimulator(TensorDictModule& policy,
                                                     Env& env,
                                                     const TensorDict& buffers,
                                                     ActionMode mode);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_DEVICE_DEVICE_SIMULATOR_H_
