#include "tandem/trainers/update/row_picker.h"

#include <ATen/EmptyTensor.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "tandem/modules/fused/parallel.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {

RowPicker::RowPicker(const TensorDict& data)
    : data_(data), from_(data.Leaves()) {
  const auto is_direct = [](const TensorDict::Leaf& leaf) {
    return IsPlain(leaf.second) && leaf.second.is_contiguous() &&
           !leaf.second.requires_grad();
  };
  if (!std::ranges::all_of(from_, is_direct)) from_.clear();
}

TensorDict RowPicker::Pick(const at::Tensor& rows) {
  const c10::DimVector size =
      ReplacePrefix(data_.batch_size(), 1, rows.sizes());
  if (from_.empty() || !rows.is_cpu()) {
    return data_.Apply(
        [&](const at::Tensor& leaf) { return leaf.index_select(0, rows); },
        size);
  }
  if (picked_.batch_size() != at::IntArrayRef(size)) {
    picked_ = data_.Apply(
        [&](const at::Tensor& leaf) -> at::Tensor {
          return at::detail::empty_cpu(
              ReplacePrefix(leaf.sizes(), 1, rows.sizes()), leaf.scalar_type());
        },
        size);
    to_ = picked_.Leaves();
  }
  // Fewer are not worth waking a thread for.
  constexpr int64_t kManyRows = 1024;
  const std::span<const int64_t> list(rows.const_data_ptr<int64_t>(),
                                      rows.numel());
  const int64_t parts = rows.numel() < kManyRows ? 1 : ComputeThreads();
  RunInParallel(parts, [&](int64_t part) {
    for (int64_t i = part; i < std::ssize(from_); i += parts)
      DirectRows(from_[i].second, list, to_[i].second);
  });
  return picked_.ShallowCopy();
}

}  // namespace tandem::internal
