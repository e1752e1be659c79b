#ifndef TANDEM_TESTS_SUPPORT_DEVICE_TEST_DEVICE_H_
#define TANDEM_TESTS_SUPPORT_DEVICE_TEST_DEVICE_H_

#include <c10/core/Device.h>

#include <cstdint>

namespace tandem::test {

// "test:0" or "test:1": a stand-in for two GPUs, on any machine. Their
// operators are the CPU's, but as on CUDA:
//
// - Reading their memory from the host is a segmentation fault.
// - An operator that gets tensors from different devices throws.
// - A copy from pinned memory that does not block leaves zeros until there is
//   other work on its stream, or that is waited for. One to pinned memory
//   leaves zeros until the host waits.
// - They have a random generator of their own.
// - Their work can be captured and replayed. A wait or a copy from pageable
//   memory then throws, and a host scalar is frozen. A replay throws if it
//   needs memory that has been freed.
//
// Their model is the variable TEST_DEVICE_MODEL, if that is set.
c10::Device TestDevice(int index);

// What this process has asked of them.
struct DeviceCounts {
  // Operators, copies within a device, and replays.
  int64_t launches = 0;
  int64_t replays = 0;
  // Between devices, of which the host is one.
  int64_t copies = 0;
  // Of the host: a synchronisation, a copy that blocks, or an operator whose
  // result or shape it needs.
  int64_t waits = 0;

  DeviceCounts operator-(const DeviceCounts& earlier) const {
    return {launches - earlier.launches, replays - earlier.replays,
            copies - earlier.copies, waits - earlier.waits};
  }
};
DeviceCounts Counts();

// Copies that are not yet complete.
int64_t PendingTransfers();

// From now on all their work throws, as after a CUDA kernel's fault.
void BreakTestDevices();

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_DEVICE_TEST_DEVICE_H_
