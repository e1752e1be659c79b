#include "tandem/distributed/device/devices.h"

#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

int CountOf(c10::DeviceType type) {
  return static_cast<unsigned char>(
      c10::impl::getDeviceGuardImpl(type)->deviceCount());
}

}  // namespace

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
  const int count = CountOf(device.type());
  if (!device.has_index()) device.set_index(0);
  if (device.index() >= count) {
    throw refusal(
        "this process sees ", count, " of its kind",
        device.is_cuda() && count == 0 ? "; tandem doctor says why" : "");
  }
  return device;
}

std::vector<std::string> EachDevice(const std::vector<std::string>& names) {
  std::vector<std::string> all;
  for (const std::string& name : names) {
    const at::Device first = FindDevice(name);
    if (first.is_cpu() || at::Device(name).has_index()) {
      all.push_back(name);
      continue;
    }
    for (int index = 0; index < CountOf(first.type()); ++index)
      all.push_back(absl::StrCat(name, ":", index));
  }
  return all;
}

at::Device OwnDevice(const std::string& name) {
  const std::vector<std::string> all = EachDevice({name});
  for (const char* variable : {"LOCAL_RANK", "SLURM_LOCALID"}) {
    const char* text = std::getenv(variable);
    if (size_t rank = 0; text != nullptr && absl::SimpleAtoi(text, &rank))
      return FindDevice(all[rank % all.size()]);
  }
  return FindDevice(name);
}

}  // namespace tandem::internal
