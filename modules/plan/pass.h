#ifndef TANDEM_MODULES_PLAN_PASS_H_
#define TANDEM_MODULES_PLAN_PASS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "hwy/aligned_allocator.h"
#include "tandem/modules/fused/parallel.h"
#include "tandem/modules/plan/feed.h"
#include "tandem/modules/plan/plan.h"

namespace tandem::internal::plan {

// What a backward pass computes gradients for.
enum class Towards : uint8_t { kParameters, kTracked, kBoth };

// Takes some rows forward through a plan and back, in memory that lasts from
// one call to the next. Not thread-safe.
class alignas(64) Pass {
 public:
  // The plan must outlive it. `trainable` permits Backward.
  Pass(const Plan& plan, bool trainable);

  // The weights may have changed, and the sums of their gradients start anew.
  // With `threads` above 1, each call shares its rows out among so many.
  void Start(int64_t threads);

  // The rows of a tracked input for the next Forward. They must last until the
  // pass has done with them.
  void Supply(Slot slot, const float* rows);

  // Opaque steps record their graphs if the thread's grad mode is on.
  void Forward(Feed& feed, Rows rows, const Context& context);
  // For the same rows, after Supply: repeats the steps that follow a tracked
  // input. Backward may then go only Towards::kTracked.
  void ForwardAgain(const Context& context);

  // Of the last Forward's rows. The slot must be an output given to Finish.
  template <typename T = float>
  const T* value(Slot slot) const {
    return reinterpret_cast<const T*>(places_[slot].value);
  }
  // Zeros after each Forward. Add to those of outputs before Backward, and read
  // those of tracked inputs after it.
  float* gradient(Slot slot);

  // At most once for each Forward. Opaque steps add to their parameters'
  // gradients at once, and the others on AddGradients.
  void Backward(Towards towards = Towards::kParameters);
  void AddGradients() const;

 private:
  // One thread's copies of the operations.
  struct alignas(64) Worker {
    std::vector<std::unique_ptr<Operation>> operations;
    bool started = false;
  };

  struct Memory {
    hwy::AlignedVector<char> value;
    kernels::Floats gradient;
    // What an opaque step gave, with its graph; the same made contiguous; and
    // the gradient from other opaque steps.
    at::Tensor output;
    at::Tensor contiguous;
    at::Tensor output_gradient;
  };

  void RunSteps(bool only_tracked, const Context& context);
  // Those of `active_` that lie from `begin` to before `end`.
  void RunKernels(size_t begin, size_t end, std::optional<Towards> backward);
  Worker& StartedWorker(int64_t part);
  bool HasGradient(Slot slot) const;
  bool Leads(Slot slot, Towards towards) const;

  // These are in opaque_steps.cc.
  void ForwardOpaque(size_t step, const Context& context);
  void BackwardOpaque(size_t step, Towards towards);
  at::Tensor AsTensor(Slot slot, void* memory) const;

  const Plan& plan_;
  bool trainable_;
  int64_t threads_ = 1;
  int64_t lanes_ = 0;
  std::vector<Worker> workers_;
  std::vector<Place> places_;
  std::vector<Memory> memory_;
  // For each step.
  std::vector<bool> active_;
  std::vector<std::vector<at::Tensor>> opaque_inputs_;

  // Of the last Forward.
  Feed* feed_ = nullptr;
  Rows rows_;
  c10::DimVector batch_size_;
};

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_PLAN_PASS_H_
