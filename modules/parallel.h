#ifndef TANDEM_MODULES_PARALLEL_H_
#define TANDEM_MODULES_PARALLEL_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>

namespace tandem::internal {

// How many threads libtorch lets the calling one compute with.
int64_t ComputeThreads();

// Calls `task` with each number below `count`, on those threads, and waits.
void RunInParallel(int64_t count, c10::function_ref<void(int64_t)> task);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PARALLEL_H_
