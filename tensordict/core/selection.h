#ifndef TANDEM_TENSORDICT_CORE_SELECTION_H_
#define TANDEM_TENSORDICT_CORE_SELECTION_H_

#include <ATen/TensorIndexing.h>
#include <ATen/core/Tensor.h>
#include <c10/util/DimVector.h>
#include <c10/util/SmallVector.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace tandem::internal {

// A NumPy index, checked against a batch size once, and then applied to any
// tensor that starts with it.
class Selection {
 public:
  // Throws c10::IndexError for one that does not fit.
  Selection(at::IntArrayRef batch_size,
            at::ArrayRef<at::indexing::TensorIndex> index);

  at::IntArrayRef batch_size() const { return batch_size_; }

  // Of the selected part; origins as in BatchChange.
  at::IntArrayRef size() const { return size_; }
  at::IntArrayRef origins() const { return origins_; }

  // A view, unless the index has a tensor, a bool or a backward slice.
  at::Tensor Read(const at::Tensor& tensor) const;

  // `part` must have the shape, dtype and device of what Read gives.
  void Write(const at::Tensor& tensor, const at::Tensor& part) const;

 private:
  struct Step {
    enum class Kind : uint8_t { kSelect, kSlice, kNewDim };
    Kind kind;
    int64_t dim;
    int64_t start = 0;
    int64_t stop = 0;
    int64_t stride = 1;
  };

  // Each consumes batch dims from next_ on, and adds dims to the view.
  void Keep();
  void AddInteger(int64_t position, bool as_array);
  void AddSlice(const at::indexing::Slice& slice);
  void AddNewDim();
  void AddPositions(const at::Tensor& positions);
  void AddMask(const at::Tensor& mask);

  // Replaces the dims that arrays index by the arrays' common shape.
  void MergeArrays(bool adjacent);

  // Two ways to take all steps.
  at::Tensor StepDirectly(const at::Tensor& tensor) const;
  at::Tensor StepByOperators(const at::Tensor& tensor) const;

  // With the dims that arrays index side by side, from arrays_at_.
  at::Tensor View(const at::Tensor& tensor) const;
  c10::List<std::optional<at::Tensor>> ArraysFor(
      const at::Tensor& tensor) const;

  c10::DimVector batch_size_;
  int64_t next_ = 0;
  c10::SmallVector<Step, 4> steps_;
  c10::DimVector size_;
  c10::DimVector origins_;
  c10::DimVector backward_;  // Dims of the part that run against the view's.
  std::vector<at::Tensor> arrays_;  // In range and not negative.
  c10::DimVector array_dims_;       // Of the view.
  int64_t arrays_at_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_SELECTION_H_
