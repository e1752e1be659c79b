#ifndef TANDEM_MODULES_PLAN_PARALLEL_H_
#define TANDEM_MODULES_PLAN_PARALLEL_H_

#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <cstdint>

namespace tandem::internal {

// How many threads libtorch lets the calling one compute with.
int64_t ComputeThreads();

// Calls `task` with each number below `count`, on those threads, and waits.
void RunInParallel(int64_t count, c10::function_ref<void(int64_t)> task);

// A batch's rows, shared out among threads. The cut depends on the arguments
// alone, so results repeat.
class RowParts {
 public:
  // `work` is the multiplications for one row. There must be a row.
  RowParts(int64_t rows, int64_t work, int64_t threads);

  int64_t count() const { return (rows_ + rows_each_ - 1) / rows_each_; }
  int64_t first(int64_t part) const { return part * rows_each_; }
  int64_t size(int64_t part) const {
    return std::min(rows_each_, rows_ - first(part));
  }

  // Calls task(part, first row, rows) for each part.
  template <typename Task>
  void Run(Task task) const {
    RunInParallel(count(),
                  [&](int64_t part) { task(part, first(part), size(part)); });
  }

 private:
  int64_t rows_;
  int64_t rows_each_;
};

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PLAN_PARALLEL_H_
