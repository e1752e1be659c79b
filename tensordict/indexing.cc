#include "tandem/tensordict/indexing.h"

#include <ATen/ExpandUtils.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include <algorithm>
#include <vector>

#include "tandem/tensordict/layout.h"

namespace tandem {
namespace {

using at::indexing::TensorIndex;

int64_t DimsTaken(const TensorIndex& item) {
  if (item.is_tensor()) {
    const at::ScalarType dtype = item.tensor().scalar_type();
    return dtype == at::kBool || dtype == at::kByte ? item.tensor().dim() : 1;
  }
  return item.is_integer() || item.is_slice() ? 1 : 0;
}

// Rewrites an index so that libtorch does with it, to any tensor of this batch
// size, what NumPy would do to the batch dims.
std::vector<TensorIndex> ForLeaves(at::ArrayRef<TensorIndex> index,
                                   at::IntArrayRef batch_size) {
  auto spare = static_cast<int64_t>(batch_size.size());
  for (const TensorIndex& item : index) spare -= DimsTaken(item);
  TORCH_CHECK_INDEX(spare >= 0, "too many indices for the batch size ",
                    batch_size);
  TORCH_CHECK_INDEX(
      std::ranges::count_if(index, &TensorIndex::is_ellipsis) <= 1,
      "an index can have only one ellipsis");
  const bool has_array =
      std::ranges::any_of(index, [](const TensorIndex& item) {
        return item.is_tensor() && item.tensor().dim() > 0;
      });

  std::vector<TensorIndex> result;
  for (const TensorIndex& item : index) {
    if (item.is_ellipsis()) {
      result.insert(result.end(), spare, at::indexing::Slice());
    } else if (item.is_integer() && has_array) {
      // Beside an array NumPy treats an integer as one too, which decides where
      // the new dims go.
      result.emplace_back(
          at::full({1}, item.integer().expect_int(), at::kLong));
    } else {
      result.push_back(item);
    }
  }
  // Without an item libtorch refuses the index; a final ellipsis changes
  // nothing else.
  result.emplace_back(at::indexing::Ellipsis);
  return result;
}

// Indexes a stand-in that has one byte, which also checks the index against the
// batch size.
c10::DimVector IndexedSize(at::IntArrayRef batch_size,
                           const std::vector<TensorIndex>& index) {
  at::TensorOptions options = at::kByte;
  for (const TensorIndex& item : index) {
    if (item.is_tensor() && !item.tensor().is_cpu())
      options = options.device(item.tensor().device());
  }
  return c10::DimVector(
      at::empty({}, options).expand(batch_size).index(index).sizes());
}

}  // namespace

TensorDict Index(const TensorDict& data, at::ArrayRef<TensorIndex> index) {
  const std::vector<TensorIndex> items = ForLeaves(index, data.batch_size());
  return data.Apply(
      [&](const at::Tensor& tensor) { return tensor.index(items); },
      IndexedSize(data.batch_size(), items));
}

void SetIndex(TensorDict& data, at::ArrayRef<TensorIndex> index,
              const TensorDict& source) {
  const std::vector<TensorIndex> items = ForLeaves(index, data.batch_size());
  const c10::DimVector part = IndexedSize(data.batch_size(), items);
  TORCH_CHECK(at::is_expandable_to(source.batch_size(), part),
              "cannot write the batch size ", source.batch_size(),
              " into a part of batch size ", at::IntArrayRef(part));

  std::vector<std::pair<at::Tensor, at::Tensor>> writes;
  for (const auto& [key, from] : source.Leaves()) {
    const at::Tensor to = data.Get(key);
    const at::IntArrayRef own_dims = to.sizes().slice(data.batch_dims());
    TORCH_CHECK(from.sizes().slice(source.batch_dims()) == own_dims,
                "cannot write into ", key,
                ": its shape after the batch dims is ", own_dims,
                ", but the source's is ",
                from.sizes().slice(source.batch_dims()));
    // A source that is a view of the destination must be read before any of it
    // is overwritten.
    writes.emplace_back(to, from.to(to.options(), /*non_blocking=*/false,
                                    /*copy=*/from.is_alias_of(to)));
  }
  for (auto& [to, from] : writes) to.index_put_(items, from);
}

}  // namespace tandem
