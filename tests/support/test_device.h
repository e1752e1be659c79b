#ifndef TANDEM_TESTS_SUPPORT_TEST_DEVICE_H_
#define TANDEM_TESTS_SUPPORT_TEST_DEVICE_H_

#include <c10/core/Device.h>

namespace tandem::test {

// "test:0" or "test:1": a stand-in for two GPUs, on any machine. Their memory
// is the host's, and their operators are the CPU's, but an operator that gets
// tensors from different devices throws, as on CUDA.
//
// A copy from or to pinned memory that does not block leaves zeros until its
// stream is waited for: by an event, by a synchronisation, or by other work on
// that same stream.
c10::Device TestDevice(int index);

// How many copies between devices this process has made.
int64_t Transfers();
// And how many of those are not yet complete.
int64_t PendingTransfers();

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_TEST_DEVICE_H_
