#ifndef TANDEM_TRAINERS_UPDATE_ROW_PICKER_H_
#define TANDEM_TRAINERS_UPDATE_ROW_PICKER_H_

#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Gathers one minibatch after another from the same data. Not thread-safe.
class RowPicker {
 public:
  explicit RowPicker(const TensorDict& data);

  const TensorDict& data() const { return data_; }

  // Along the first batch dim. The next call may overwrite its tensors.
  TensorDict Pick(const at::Tensor& rows);

 private:
  TensorDict data_;
  // Both are empty unless memcpy can gather every entry.
  std::vector<TensorDict::Leaf> from_;
  std::vector<TensorDict::Leaf> to_;
  TensorDict picked_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_UPDATE_ROW_PICKER_H_
