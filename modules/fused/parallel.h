#ifndef TANDEM_MODULES_FUSED_PARALLEL_H_
#define TANDEM_MODULES_FUSED_PARALLEL_H_

#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <cstdint>

#include "tandem/kernels/matmul.h"

namespace tandem::internal {

// How many threads libtorch lets the calling one compute with.
int64_t ComputeThreads();

// Calls `task` with each number below `count`, on those threads, and waits. If
// any throw, so does this, with the error of the first.
void RunInParallel(int64_t count, c10::function_ref<void(int64_t)> task);

// Consecutive rows of a flattened batch, which are whole sequences of `steps`.
struct Rows {
  int64_t first = 0;
  int64_t count = 0;
  int64_t steps = 1;
};

// Rows, shared out among threads. The cut depends on the arguments alone, so
// results repeat.
class RowParts {
 public:
  // `work` is the multiplications for one row. There must be a row.
  RowParts(Rows rows, int64_t work, int64_t threads);

  Rows rows() const { return rows_; }
  void MoveTo(int64_t first) { rows_.first = first; }

  int64_t count() const { return count_; }
  Rows operator[](int64_t part) const {
    return {rows_.first + part * rows_each_,
            std::min(rows_each_, rows_.count - part * rows_each_), rows_.steps};
  }

  // Calls task(part, rows) for each part.
  template <typename Task>
  void Run(Task task) const {
    if (count_ == 1) {
      task(0, rows_);
      return;
    }
    RunInParallel(count_, [&](int64_t part) { task(part, (*this)[part]); });
  }

 private:
  Rows rows_;
  int64_t rows_each_;
  int64_t count_ = 1;
};

// Calls `task` with so few of the rows at a time that they stay in the cache.
template <typename Task>
void ForEachBlock(Rows rows, Task task) {
  // A recurrent layer multiplies a row of each at once.
  constexpr int64_t kMinSequences = 12;
  const int64_t size =
      rows.steps == 1
          ? kernels::kBlockRows
          : std::max(kernels::kBlockRows / rows.steps, kMinSequences) *
                rows.steps;
  for (int64_t done = 0; done < rows.count; done += size) {
    task(
        Rows{rows.first + done, std::min(size, rows.count - done), rows.steps});
  }
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_FUSED_PARALLEL_H_
