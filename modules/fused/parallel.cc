#include "tandem/modules/fused/parallel.h"

#include <ATen/Parallel.h>
#include <c10/util/Exception.h>
#include <torch/csrc/stable/c/shim.h>

#include <algorithm>
#include <exception>
#include <vector>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>

#endif

namespace tandem::internal {
namespace {

// ThreadSanitizer cannot see OpenMP's fork and join, so it is told of them.
#ifdef __SANITIZE_THREAD__
void Before(void* event) { __tsan_release(event); }
void After(void* event) { __tsan_acquire(event); }
#else
void Before(void* /*event*/) {}
void After(void* /*event*/) {}
#endif

void* JoinOf(void* fork) { return static_cast<char*>(fork) + 1; }

}  // namespace

RowParts::RowParts(Rows rows, int64_t work, int64_t threads)
    : rows_(rows), rows_each_(rows.count) {
  if (threads == 1) return;
  // Less is not worth waking a thread for, or packing the weights once more.
  constexpr int64_t kMinWork = 125'000;
  constexpr int64_t kMinRows = 16;
  const int64_t wanted = std::clamp<int64_t>(
      std::min(rows.count * work / kMinWork, rows.count / kMinRows), 1,
      threads);
  rows_each_ = (rows.count / rows.steps + wanted - 1) / wanted * rows.steps;
  count_ = (rows.count + rows_each_ - 1) / rows_each_;
}

int64_t ComputeThreads() { return at::get_num_threads(); }

void RunInParallel(int64_t count, c10::function_ref<void(int64_t)> task) {
  if (count == 1) {
    task(0);
    return;
  }
  std::vector<std::exception_ptr> errors(count);
  const auto catching = [&](int64_t i) {
    try {
      task(i);
    } catch (...) {
      errors[i] = std::current_exception();
    }
  };
  c10::function_ref<void(int64_t)> guarded = catching;
  // at::parallel_for is inline, and would need this build to share libtorch's
  // OpenMP runtime. This entry runs the loop inside libtorch.
  const ParallelFunc run = [](int64_t begin, int64_t end, void* context) {
    After(context);
    for (int64_t i = begin; i < end; ++i)
      (*static_cast<decltype(task)*>(context))(i);
    Before(JoinOf(context));
  };
  Before(&guarded);
  TORCH_CHECK(
      torch_parallel_for(0, count, 1, run, &guarded) == AOTI_TORCH_SUCCESS,
      "a compute thread failed");
  After(JoinOf(&guarded));
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tandem::internal
