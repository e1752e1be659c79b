// Access to one time step of a collector's buffers, whose batch size is [time,
// environments].

#ifndef TANDEM_MODULES_CORE_STEP_VIEW_H_
#define TANDEM_MODULES_CORE_STEP_VIEW_H_

#include <algorithm>
#include <cstdint>
#include <span>

#include "tandem/tensordict/layout/plain_tensor.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Views of every tensor at step t.
inline TensorDict StepOf(const TensorDict& steps, int64_t t) {
  return steps.Apply([t](const at::Tensor& leaf) { return leaf.select(0, t); },
                     steps.batch_size().slice(1));
}

// One buffer as plain memory: no call into libtorch is needed to reach a step.
template <typename T>
class RawSteps {
 public:
  // Requires IsDense<T>(leaf).
  explicit RawSteps(const at::Tensor& leaf)
      : owner_(leaf),
        data_(leaf.data_ptr<T>()),
        step_size_(leaf.numel() / leaf.size(0)) {}

  std::span<T> operator[](int64_t t) const {
    return {data_ + t * step_size_, static_cast<size_t>(step_size_)};
  }

 private:
  at::Tensor owner_;
  T* data_;
  int64_t step_size_;
};

// Likewise for any dtype.
class StepBytes {
 public:
  // Requires a contiguous tensor on the CPU.
  explicit StepBytes(const at::Tensor& leaf)
      : owner_(leaf),
        data_(static_cast<char*>(leaf.data_ptr())),
        size_(leaf.nbytes() / leaf.size(0)) {}

  char* operator[](int64_t t) const { return data_ + t * size_; }
  // Of one step.
  size_t size() const { return size_; }

 private:
  at::Tensor owner_;
  char* data_;
  size_t size_;
};

// Whether each of its tensors is contiguous, and plain memory.
inline bool AreRaw(const TensorDict& data) {
  return std::ranges::all_of(data.Leaves(), [](const TensorDict::Leaf& leaf) {
    return IsPlain(leaf.second) && leaf.second.is_contiguous();
  });
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_STEP_VIEW_H_
