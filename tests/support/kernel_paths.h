// Running a test on each way that Tandem can compute.

#ifndef TANDEM_TESTS_SUPPORT_KERNEL_PATHS_H_
#define TANDEM_TESTS_SUPPORT_KERNEL_PATHS_H_

#include <functional>

namespace tandem::test {

// Calls `test` with the kernels on each instruction set that this machine has.
void OnEveryInstructionSet(const std::function<void()>& test);

// The same, and then once with the kernels off.
void OnEveryPath(const std::function<void()>& test);

void WithoutKernels(const std::function<void()>& test);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_KERNEL_PATHS_H_
