#include "tandem/modules/parallel.h"

#include <ATen/Parallel.h>
#include <c10/util/Exception.h>
#include <torch/csrc/stable/c/shim.h>

namespace tandem::internal {

int64_t ComputeThreads() { return at::get_num_threads(); }

void RunInParallel(int64_t count, c10::function_ref<void(int64_t)> task) {
  if (count == 1) {
    task(0);
    return;
  }
  // at::parallel_for is inline, and would need this build to share libtorch's
  // OpenMP runtime. This entry runs the loop inside libtorch.
  const ParallelFunc run = [](int64_t begin, int64_t end, void* context) {
    for (int64_t i = begin; i < end; ++i)
      (*static_cast<decltype(task)*>(context))(i);
  };
  TORCH_CHECK(torch_parallel_for(0, count, 1, run, &task) == AOTI_TORCH_SUCCESS,
              "a compute thread failed");
}

}  // namespace tandem::internal
