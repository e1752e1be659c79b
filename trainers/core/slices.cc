#include "tandem/trainers/core/slices.h"

#include <ATen/Parallel.h>
#include <c10/core/DeviceGuard.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "tandem/accelerator/generators.h"
#include "tandem/base/deadline.h"
#include "tandem/base/process/idle_threads.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/sums.h"
#include "tandem/modules/core/global_generator.h"

namespace tandem::internal {
namespace {

// The turn once the threads are to end.
constexpr int kNobody = -1;

// Puts the generators back as they were.
class KeptGenerators {
 public:
  explicit KeptGenerators(at::Device device)
      : device_(device), state_(GeneratorState(device)) {}
  KeptGenerators(const KeptGenerators&) = delete;
  KeptGenerators& operator=(const KeptGenerators&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the state is its own.
  ~KeptGenerators() { SetGeneratorState(device_, state_); }

 private:
  ScopedSeed on_host_{Rng(0)};
  at::Device device_;
  at::Tensor state_;
};

}  // namespace

Slices::Slices(Group& group, std::optional<int> count, at::Device device)
    : group_(group),
      in_order_(count.has_value()),
      device_(device),
      offered_(count.value_or(group.size()) / group.size()),
      called_(offered_.size()) {}

Slices::~Slices() {
  const std::scoped_lock lock(mutex_);
  turn_ = kNobody;
  for (std::condition_variable& called : called_) called.notify_one();
}

void Slices::Run(c10::function_ref<void(int own)> task) {
  if (own_count() == 1) {
    task(0);
    return;
  }
  for (int own = static_cast<int>(threads_.size()) + 1; own < own_count();
       ++own)
    threads_.emplace_back([this, own] { Work(own); });
  // The slices' own scopes do not end in the order in which they began.
  const KeptGenerators callers(device_);
  task_ = task;
  Perform(0);
  task_ = nullptr;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Slices::Sum(int own, const at::Tensor& tensor, Meanwhile meanwhile) {
  std::exception_ptr error;
  const auto overlap = [&] {
    const Stopwatch watch;
    try {
      std::exchange(meanwhile, nullptr)();
    } catch (...) {
      error = std::current_exception();
    }
    seconds_ -= watch.Seconds();
  };
  {
    const absl::Cleanup forget = [this] { meanwhile_ = nullptr; };
    if (meanwhile && own == own_count() - 1) meanwhile_ = overlap;
    SumNow(own, tensor);
  }
  if (error) std::rethrow_exception(error);
  if (meanwhile) meanwhile();
}

void Slices::SumNow(int own, const at::Tensor& tensor) {
  if (own_count() == 1) {
    offered_.front() = tensor;
    const absl::Cleanup forget = [this] { offered_.front().reset(); };
    AddOffered();
    return;
  }
  TORCH_CHECK(task_,
              "learners can add up only while an algorithm is built, loaded or "
              "updated");
  {
    const KeptGenerators kept(device_);
    Meet(own, tensor);
  }
  TORCH_CHECK(!error_, "another slice has failed");
}

void Slices::Work(int own) {
  AwaitTurn(own);
  at::init_num_threads();
  LetIdleThreadsSleep();
  const c10::DeviceGuard on_device(device_);
  // There is none once this object is being destroyed.
  while (task_) Perform(own);
}

void Slices::Perform(int own) {
  try {
    if (!error_) task_(own);
  } catch (...) {
    if (!error_) error_ = std::current_exception();
  }
  for (const int64_t before = runs_done_; runs_done_ == before;) Meet(own, {});
}

void Slices::Meet(int own, const at::Tensor& tensor) {
  offered_[own] = tensor;
  const int next = (own + 1) % own_count();
  if (next == 0 && std::ranges::none_of(offered_, &at::Tensor::defined)) {
    ++runs_done_;
  } else if (next == 0 && !error_) {
    try {
      AddOffered();
    } catch (...) {
      error_ = std::current_exception();
    }
  }
  {
    const std::scoped_lock lock(mutex_);
    turn_ = next;
  }
  called_[next].notify_one();
  AwaitTurn(own);
}

void Slices::AddOffered() {
  const at::Tensor& first = offered_.front();
  for (const at::Tensor& term : offered_) {
    TORCH_CHECK(term.defined() && term.sizes() == first.sizes() &&
                    term.dtype() == first.dtype(),
                "all learners must add up the same tensors in the same order, "
                "but this job's slices do not");
  }
  const Stopwatch watch;
  OrThrow(
      !in_order_ && first.is_cuda() && first.device() == group_.device()
          ? SumOnStream(group_, first)
          : SumInOrder(group_, offered_, std::exchange(meanwhile_, nullptr)));
  seconds_ += watch.Seconds();
}

void Slices::AwaitTurn(int own) {
  std::unique_lock lock(mutex_);
  called_[own].wait(lock, [&] { return turn_ == own || turn_ == kNobody; });
}

}  // namespace tandem::internal
