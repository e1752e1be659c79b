// A batch as the plain memory that the fused losses read.

#ifndef TANDEM_OBJECTIVES_HEADS_RAW_BATCH_H_
#define TANDEM_OBJECTIVES_HEADS_RAW_BATCH_H_

#include <cmath>
#include <cstdint>

#include "tandem/objectives/keys.h"
#include "tandem/tensordict/layout/plain_tensor.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Reads a batch that has one dim. An entry that is missing, has another shape
// or dtype, needs a gradient or is not on the CPU gives null, and clears
// fits(). Pointers last as long as this does.
class RawBatch {
 public:
  explicit RawBatch(const TensorDict& batch);

  int64_t rows() const { return rows_; }
  bool fits() const { return fits_; }

  // [rows] or [rows, 1]
  template <typename T>
  const T* Column(const Key& key) {
    const at::Tensor tensor = batch_.Get(key, at::Tensor());
    return Checked<T>(tensor, tensor.defined() && tensor.dim() <= 2 &&
                                  tensor.numel() == rows_);
  }
  // Likewise, but it may be missing.
  template <typename T>
  const T* OptionalColumn(const Key& key) {
    return batch_.Contains(key) ? Column<T>(key) : nullptr;
  }
  // [rows, width]
  const float* Matrix(const Key& key, int64_t width);
  // [rows], each from 0 to below `count`.
  const int64_t* Indices(const Key& key, int64_t count);

 private:
  template <typename T>
  const T* Checked(const at::Tensor& tensor, bool has_shape) {
    fits_ = fits_ && has_shape && IsDense<T>(tensor) && !tensor.requires_grad();
    return fits_ ? held_.emplace_back(tensor).template const_data_ptr<T>()
                 : nullptr;
  }

  const TensorDict& batch_;
  int64_t rows_;
  bool fits_;
  c10::SmallVector<at::Tensor, 8> held_;
};

// What Bootstrapped and WeightedMean of columns.h read.
class RawTransitions {
 public:
  RawTransitions(RawBatch& batch, double gamma, const ObjectiveKeys& keys)
      : gamma_(static_cast<float>(gamma)),
        rewards_(batch.Column<float>(keys.reward)),
        terminated_(batch.Column<bool>(keys.terminated)),
        steps_(batch.OptionalColumn<int64_t>(keys.steps_to_next)),
        weights_(batch.OptionalColumn<float>(keys.weight)) {}

  float Bootstrapped(int64_t row, float future) const {
    if (terminated_[row]) return rewards_[row];
    return rewards_[row] +
           future * (steps_ == nullptr
                         ? gamma_
                         : std::pow(gamma_, static_cast<float>(steps_[row])));
  }
  float weight(int64_t row) const {
    return weights_ == nullptr ? 1 : weights_[row];
  }

 private:
  float gamma_;
  const float* rewards_;
  const bool* terminated_;
  const int64_t* steps_;
  const float* weights_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_RAW_BATCH_H_
