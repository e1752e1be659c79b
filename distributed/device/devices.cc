#include "tandem/distributed/device/devices.h"

#include <ATen/Context.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/text.h"

namespace tandem::internal {

at::Device FindDevice(std::string_view name) {
  const auto refusal = [&](const auto&... why) {
    return ArgError(
        absl::StrCat("there is no device ", Quoted(name), ": ", why...));
  };
  at::Device device = at::kCPU;
  try {
    device = at::Device(std::string(name));
  } catch (const c10::Error& /*error*/) {
    throw refusal("devices have names such as cpu and cuda:0");
  }
  if (device.is_cpu()) return at::kCPU;
  if (device.is_meta() || !c10::impl::hasDeviceGuardImpl(device.type())) {
    throw refusal("this program was built without its kind",
                  device.is_cuda() ? "; build it with TANDEM_CUDA=1" : "");
  }
  const int count = static_cast<unsigned char>(
      c10::impl::getDeviceGuardImpl(device.type())->deviceCount());
  if (!device.has_index()) device.set_index(0);
  if (device.index() >= count)
    throw refusal("this process sees ", count, " of its kind");
  return device;
}

void SeedDevice(at::Device device, Rng rng) {
  if (!device.is_cuda()) return;
  at::Generator generator = at::globalContext().defaultGenerator(device);
  const std::scoped_lock lock(generator.mutex());
  generator.set_current_seed(rng.Bits64());
}

void UseDeterministicAlgorithms() {
  // libtorch refuses cuBLAS otherwise.
  setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*replace=*/0);
  at::globalContext().setDeterministicAlgorithms(true, /*warn_only=*/false);
  at::globalContext().setDeterministicCuDNN(true);
  at::globalContext().setBenchmarkCuDNN(false);
}

bool UsesDeterministicAlgorithms() {
  return at::globalContext().deterministicAlgorithms();
}

}  // namespace tandem::internal
