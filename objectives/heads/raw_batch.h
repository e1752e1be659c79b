// A batch as the plain memory that the heads read.

#ifndef TANDEM_OBJECTIVES_HEADS_RAW_BATCH_H_
#define TANDEM_OBJECTIVES_HEADS_RAW_BATCH_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "tandem/objectives/keys.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Reads the entries that have one number for each row of a flattened batch. One
// that is missing, has another shape, needs a gradient or is not on the CPU
// gives null, and clears fits(). Pointers last as long as this does.
class RawBatch {
 public:
  explicit RawBatch(const TensorDict& batch) : batch_(batch) {}

  bool fits() const { return fits_; }

  template <typename T>
  const T* Column(const Key& key) {
    return static_cast<const T*>(
        Column(key, c10::CppTypeToScalarType<T>::value));
  }
  // Likewise, but it may be missing.
  template <typename T>
  const T* OptionalColumn(const Key& key) {
    return batch_.Contains(key) ? Column<T>(key) : nullptr;
  }
  // Of float32, with this shape in each row.
  const float* Matrix(const Key& key, at::IntArrayRef shape);

 private:
  const void* Column(const Key& key, at::ScalarType dtype);
  const void* Checked(const at::Tensor& tensor, bool has_shape,
                      at::ScalarType dtype);

  const TensorDict& batch_;
  bool fits_ = true;
  c10::SmallVector<at::Tensor, 8> held_;
};

// Tells a batch's steps from any padding.
class RawPadding {
 public:
  RawPadding(RawBatch& batch, int64_t rows)
      : mask_(batch.OptionalColumn<bool>(PaddingMask())),
        steps_(mask_ == nullptr ? rows
                                : std::count(mask_, mask_ + rows, true)) {}

  bool IsPadding(int64_t row) const { return mask_ != nullptr && !mask_[row]; }
  // What a mean over the steps divides by.
  double divisor() const {
    return static_cast<double>(std::max<int64_t>(steps_, 1));
  }

 private:
  const bool* mask_;
  int64_t steps_;
};

// What Bootstrapped and Weighted of per_row.h read.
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
