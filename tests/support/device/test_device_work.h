// How the test device's work is counted, run and captured.

#ifndef TANDEM_TESTS_SUPPORT_DEVICE_TEST_DEVICE_WORK_H_
#define TANDEM_TESTS_SUPPORT_DEVICE_TEST_DEVICE_WORK_H_

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>
#include <c10/core/Stream.h>

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "tandem/accelerator/accelerator.h"

namespace tandem::test {

inline constexpr c10::DeviceType kTestDeviceType = c10::DeviceType::PrivateUse1;

c10::Stream CurrentStream(c10::Device device);

// The address that a device gives out for the host's memory, and back.
void* Hidden(void* address);
// A CPU tensor on the same memory, which it does not own.
at::Tensor AsHost(const at::Tensor& tensor);

// Counts a wait of the host. Throws during a capture.
void NoteWait(std::string_view cause);
void NoteCopy();
void NoteAllocation(const void* address);

// Whether this thread is carrying out a launch, whose parts do not count.
bool IsInsideLaunch();

// Gives a tensor on the same memory, for a graph to keep.
using Keeper = std::function<at::Tensor(const at::Tensor&)>;

struct Work {
  c10::Device device;
  // The tensors that it changes, of those that exist before it.
  std::vector<at::Tensor> written;
  std::function<void()> run;
  // Only in a capture, after `run`: gives what repeats it.
  std::function<std::function<void()>(const Keeper&)> record;
};
void Launch(const Work& work);

bool IsCapturing();
std::unique_ptr<internal::Graph> NewTestGraph();

const at::Generator& DeviceGenerator();
// Runs `work` with the CPU's generator in the state of that one.
void WithDeviceGenerator(const std::function<void()>& work);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_DEVICE_TEST_DEVICE_WORK_H_
