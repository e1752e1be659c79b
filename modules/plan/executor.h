#ifndef TANDEM_MODULES_PLAN_EXECUTOR_H_
#define TANDEM_MODULES_PLAN_EXECUTOR_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "tandem/modules/fused/parallel.h"
#include "tandem/modules/plan/feed.h"
#include "tandem/modules/plan/pass.h"
#include "tandem/modules/plan/plan.h"

namespace tandem::internal::plan {

// How a batch goes through one or more plans.
//
// By default each thread takes a part of the rows, a block at a time, forward,
// through the loss and back while the block is in the cache. With a `chunk`, as
// opaque steps need, the calling thread takes about so many rows at once, and
// only each run of kernels is shared out.
class Cut {
 public:
  // `work` is the multiplications for one row.
  Cut(Rows rows, int64_t work, int64_t threads, int64_t chunk)
      : parts_(rows, work, chunk > 0 ? 1 : threads),
        threads_each_(chunk > 0 ? threads : 1),
        chunk_(chunk) {}

  Rows rows() const { return parts_.rows(); }
  // To as many other rows.
  void MoveTo(int64_t first) { parts_.MoveTo(first); }

  int64_t parts() const { return parts_.count(); }
  int64_t threads_each() const { return threads_each_; }

  // Calls `task` with each block of one part, or in parallel with those of all.
  void RunPart(int64_t part, c10::function_ref<void(Rows)> task) const;
  template <typename Task>
  void Run(Task task) const {
    parts_.Run([&](int64_t part, Rows /*all*/) {
      RunPart(part, [&](Rows rows) { task(part, rows); });
    });
  }

 private:
  RowParts parts_;
  int64_t threads_each_;
  int64_t chunk_;
};

// Runs a plan on the CPU's kernels, with a Pass for each part of a Cut. Not
// thread-safe, but for the passes, one to each thread.
class Executor {
 public:
  // `trainable` permits Backward.
  Executor(Plan plan, bool trainable);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const Plan& plan() const { return plan_; }
  Feed& feed() { return feed_; }

  // Whether the kernels are on, and the weights are still as they were lowered.
  bool Applies() const;

  // Begins a batch, or any rows that meet the same weights.
  void Start(const Cut& cut);
  Pass& operator[](int64_t part) { return *passes_[part]; }

  // For the plan alone, without a backward pass.
  Cut CutForInference(Rows rows) const;
  // After Start: draws for the cut's rows of the feed, and runs them forward.
  void Infer(const Cut& cut, const Context& context);

  // Adds the sums of all passes to the parameters' gradients, in order.
  void AddGradients() const;

 private:
  Plan plan_;
  bool trainable_;
  Feed feed_;
  // Each operation's tensors, and their numbers of elements.
  std::vector<std::pair<const at::Tensor*, int64_t>> weights_;
  std::vector<std::unique_ptr<Pass>> passes_;
  int64_t parts_ = 0;
};

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_PLAN_EXECUTOR_H_
