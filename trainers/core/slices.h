#ifndef TANDEM_TRAINERS_CORE_SLICES_H_
#define TANDEM_TRAINERS_CORE_SLICES_H_

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/collective/meanwhile.h"

namespace tandem::internal {

// Lets one process stand for several of a job's learners, its slices. Each runs
// the same code on a thread of its own, but only one runs at a time, from one
// Sum to the next. So none can tell which others share its process, and each
// has libtorch's global generators to itself.
class Slices {
 public:
  // `count` is the job's, and a multiple of the group's size. Without it each
  // rank has one, and GPUs add in any order. `group` must outlive this.
  explicit Slices(Group& group, std::optional<int> count = std::nullopt,
                  at::Device device = at::kCPU);
  Slices(const Slices&) = delete;
  Slices& operator=(const Slices&) = delete;
  ~Slices();

  const Group& group() const { return group_; }
  // Those in this process are numbered from 0 in the calls below.
  int own_count() const { return static_cast<int>(offered_.size()); }

  // Runs `task` for each, the first on this thread. If one throws, the others'
  // sums do too, and this throws the first error.
  void Run(c10::function_ref<void(int own)> task);

  // In place, over all of the job's. If this process has several, only within
  // Run. It runs `meanwhile`, which may throw, if it can while the data
  // travels.
  void Sum(int own, const at::Tensor& tensor, Meanwhile meanwhile = {});

  // Spent in sums since the last call.
  double TakeSeconds() { return std::exchange(seconds_, 0); }

 private:
  void SumNow(int own, const at::Tensor& tensor);
  void Work(int own);
  void Perform(int own);
  // Blocks until every slice has offered a tensor, or nothing if it is done.
  void Meet(int own, const at::Tensor& tensor);
  void AddOffered();
  void AwaitTurn(int own);

  Group& group_;
  bool in_order_;
  at::Device device_;

  // For the slice whose turn it is.
  std::vector<at::Tensor> offered_;
  c10::function_ref<void(int)> task_;
  Meanwhile meanwhile_;  // The last slice's, which is the one that adds up.
  std::exception_ptr error_;
  int64_t runs_done_ = 0;
  double seconds_ = 0;

  std::mutex mutex_;
  int turn_ = 0;  // Guarded by mutex_.
  std::deque<std::condition_variable> called_;
  std::vector<std::jthread> threads_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CORE_SLICES_H_
