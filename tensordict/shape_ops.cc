#include "tandem/tensordict/shape_ops.h"

#include <ATen/ExpandUtils.h>
#include <ATen/InferSize.h>
#include <ATen/ops/constant_pad_nd.h>
#include <c10/util/accumulate.h>
#include <c10/util/strides.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/layout/direct_access.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using internal::Ascending;
using internal::ReplacePrefix;
using internal::WrapDim;

TensorDict Moved(const TensorDict& data, at::IntArrayRef size,
                 at::IntArrayRef origins, TensorDict::LeafFunction function) {
  return internal::ChangeBatch(data, {.dims = data.batch_dims(),
                                      .size = size,
                                      .function = function,
                                      .origins = origins});
}

// Replaces `count` batch dims from `first` on by `sizes`.
TensorDict Regrouped(const TensorDict& data, int64_t first, int64_t count,
                     at::IntArrayRef sizes) {
  c10::DimVector size(data.batch_size());
  c10::DimVector origins = Ascending(data.batch_dims());
  if (data.batch_size().slice(first, count) != sizes) {
    size.insert(size.erase(size.begin() + first, size.begin() + first + count),
                sizes.begin(), sizes.end());
    origins.insert(
        origins.erase(origins.begin() + first, origins.begin() + first + count),
        sizes.size(), -1);
  }
  return Moved(data, size, origins, [&](const at::Tensor& tensor) {
    const c10::DimVector shape =
        ReplacePrefix(tensor.sizes(), data.batch_dims(), size);
    if (!internal::AllowsDirectAccess(tensor) || !tensor.is_contiguous() ||
        c10::multiply_integers(shape) != tensor.numel()) {
      return tensor.reshape(shape);
    }
    return internal::DirectView(tensor, shape, c10::contiguous_strides(shape),
                                tensor.storage_offset());
  });
}

c10::DimVector Inferred(at::IntArrayRef wanted, at::IntArrayRef from) {
  return at::infer_size_dv(wanted, c10::multiply_integers(from));
}

}  // namespace

TensorDict View(const TensorDict& data, at::IntArrayRef batch_size) {
  const c10::DimVector size = Inferred(batch_size, data.batch_size());
  // Only a check: non-tensor values may be copied, since nobody can tell.
  internal::ChangeBatch(
      data, {.dims = data.batch_dims(),
             .size = size,
             .function =
                 [&](const at::Tensor& tensor) {
                   return tensor.view(
                       ReplacePrefix(tensor.sizes(), data.batch_dims(), size));
                 },
             .tensors_only = true});
  return Reshape(data, size);
}

TensorDict Reshape(const TensorDict& data, at::IntArrayRef batch_size) {
  return Regrouped(data, 0, data.batch_dims(),
                   Inferred(batch_size, data.batch_size()));
}

TensorDict Flatten(const TensorDict& data, int64_t first, int64_t last) {
  if (data.batch_dims() == 0) return Unsqueeze(data, first);
  first = WrapDim(first, data.batch_dims());
  const int64_t count = WrapDim(last, data.batch_dims()) - first + 1;
  TORCH_CHECK(count > 0, "cannot flatten from dim ", first,
              " to the earlier dim ", last);
  return Regrouped(
      data, first, count,
      {c10::multiply_integers(data.batch_size().slice(first, count))});
}

TensorDict Unflatten(const TensorDict& data, int64_t dim,
                     at::IntArrayRef sizes) {
  dim = WrapDim(dim, data.batch_dims());
  return Regrouped(data, dim, 1,
                   Inferred(sizes, data.batch_size().slice(dim, 1)));
}

TensorDict Permute(const TensorDict& data, at::IntArrayRef dims) {
  c10::DimVector order;
  c10::DimVector size;
  for (const int64_t dim : dims) {
    order.push_back(WrapDim(dim, data.batch_dims()));
    size.push_back(data.batch_size()[order.back()]);
  }
  TORCH_CHECK(std::ranges::is_permutation(order, Ascending(data.batch_dims())),
              dims, " is no order of the ", data.batch_dims(), " batch dims");
  return Moved(data, size, order, [&](const at::Tensor& tensor) {
    return tensor.permute(
        ReplacePrefix(Ascending(tensor.dim()), order.size(), order));
  });
}

TensorDict Transpose(const TensorDict& data, int64_t dim0, int64_t dim1) {
  c10::DimVector order = Ascending(data.batch_dims());
  std::swap(order[WrapDim(dim0, data.batch_dims())],
            order[WrapDim(dim1, data.batch_dims())]);
  return Permute(data, order);
}

TensorDict Squeeze(const TensorDict& data, std::optional<int64_t> dim) {
  if (dim) dim = WrapDim(*dim, data.batch_dims());
  c10::DimVector size;
  c10::DimVector kept;
  for (int64_t i = 0; i < data.batch_dims(); ++i) {
    if (data.batch_size()[i] == 1 && dim.value_or(i) == i) continue;
    size.push_back(data.batch_size()[i]);
    kept.push_back(i);
  }
  return Moved(data, size, kept, [&](const at::Tensor& tensor) {
    return tensor.view(ReplacePrefix(tensor.sizes(), data.batch_dims(), size));
  });
}

TensorDict Unsqueeze(const TensorDict& data, int64_t dim) {
  return Regrouped(data, WrapDim(dim, data.batch_dims() + 1), 0, {1});
}

TensorDict Expand(const TensorDict& data, at::IntArrayRef batch_size) {
  const int64_t added = std::ssize(batch_size) - data.batch_dims();
  c10::DimVector size(batch_size);
  c10::DimVector origins;
  for (int64_t i = 0; i < std::ssize(size); ++i) {
    origins.push_back(i < added ? -1 : i - added);
    if (size[i] == -1 && i >= added) size[i] = data.batch_size()[i - added];
  }
  TORCH_CHECK(at::is_expandable_to(data.batch_size(), size),
              "cannot expand the batch size ", data.batch_size(), " to ",
              batch_size);
  return Moved(data, size, origins, [&](const at::Tensor& tensor) {
    return tensor.expand(
        ReplacePrefix(tensor.sizes(), data.batch_dims(), size));
  });
}

std::vector<TensorDict> Split(const TensorDict& data, int64_t size,
                              int64_t dim) {
  const int64_t length = data.batch_size()[WrapDim(dim, data.batch_dims())];
  TORCH_CHECK(size > 0, "cannot split into parts of size ", size);
  std::vector<int64_t> sizes(length / size, size);
  if (length % size != 0 || length == 0) sizes.push_back(length % size);
  return SplitWithSizes(data, sizes, dim);
}

std::vector<TensorDict> SplitWithSizes(const TensorDict& data,
                                       at::IntArrayRef sizes, int64_t dim) {
  dim = WrapDim(dim, data.batch_dims());
  c10::DimVector size(data.batch_size());
  TORCH_CHECK(c10::sum_integers(sizes) == size[dim], "the sizes ", sizes,
              " do not add up to batch dim ", dim, " of size ", size[dim]);
  std::vector<TensorDict> parts;
  int64_t start = 0;
  for (const int64_t length : sizes) {
    size[dim] = length;
    parts.push_back(Moved(data, size, Ascending(data.batch_dims()),
                          [&](const at::Tensor& tensor) {
                            return tensor.narrow(dim, start, length);
                          }));
    start += length;
  }
  return parts;
}

std::vector<TensorDict> Chunk(const TensorDict& data, int64_t chunks,
                              int64_t dim) {
  const int64_t length = data.batch_size()[WrapDim(dim, data.batch_dims())];
  TORCH_CHECK(chunks > 0, "cannot split into ", chunks, " chunks");
  return length == 0 ? SplitWithSizes(data, std::vector<int64_t>(chunks), dim)
                     : Split(data, (length - 1) / chunks + 1, dim);
}

std::vector<TensorDict> Unbind(const TensorDict& data, int64_t dim) {
  dim = WrapDim(dim, data.batch_dims());
  std::vector<TensorDict> parts;
  parts.reserve(data.batch_size()[dim]);
  for (int64_t i = 0; i < data.batch_size()[dim]; ++i)
    parts.push_back(internal::SelectAlong(data, dim, i));
  return parts;
}

TensorDict Pad(const TensorDict& data, at::IntArrayRef amounts,
               const at::Scalar& value) {
  const int64_t dims = std::ssize(amounts) / 2;
  TORCH_CHECK(amounts.size() % 2 == 0 && dims <= data.batch_dims(),
              "padding takes two amounts for each of at most ",
              data.batch_dims(), " batch dims, not ", amounts);
  c10::DimVector size(data.batch_size().slice(0, dims));
  for (int64_t dim = 0; dim < dims; ++dim)
    size[dim] += amounts[2 * dim] + amounts[2 * dim + 1];
  const auto pad = [&](const at::Tensor& tensor) {
    std::vector<int64_t> reversed(2 * (tensor.dim() - dims));
    for (int64_t dim = dims - 1; dim >= 0; --dim)
      reversed.insert(reversed.end(), {amounts[2 * dim], amounts[2 * dim + 1]});
    return at::constant_pad_nd(tensor, reversed, value);
  };
  return internal::ChangeBatch(data, {.dims = dims,
                                      .size = size,
                                      .function = pad,
                                      .origins = Ascending(dims),
                                      .only_moves = false});
}

TensorDict WithBatchSize(const TensorDict& data, at::IntArrayRef batch_size) {
  return internal::Rebatched(data, batch_size);
}

TensorDict WithNames(const TensorDict& data,
                     const std::vector<std::string>& names) {
  TORCH_CHECK(std::ssize(names) == data.batch_dims(), "there are ",
              names.size(), " names for the ", data.batch_dims(),
              " batch dims");
  return internal::Named(data, names);
}

}  // namespace tandem
