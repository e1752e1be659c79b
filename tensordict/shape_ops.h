// Operations on the batch dims of a TensorDict. Each does to every entry what
// libtorch's operation of that name does to a tensor, views included. A
// negative dim counts from the last batch dim.

#ifndef TANDEM_TENSORDICT_SHAPE_OPS_H_
#define TANDEM_TENSORDICT_SHAPE_OPS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// One size may be -1. View throws where Reshape would have to copy.
TensorDict View(const TensorDict& data, at::IntArrayRef batch_size);
TensorDict Reshape(const TensorDict& data, at::IntArrayRef batch_size);

TensorDict Flatten(const TensorDict& data, int64_t first = 0,
                   int64_t last = -1);
TensorDict Unflatten(const TensorDict& data, int64_t dim,
                     at::IntArrayRef sizes);

TensorDict Permute(const TensorDict& data, at::IntArrayRef dims);
TensorDict Transpose(const TensorDict& data, int64_t dim0, int64_t dim1);

// Without `dim`, removes every batch dim of size 1.
TensorDict Squeeze(const TensorDict& data,
                   std::optional<int64_t> dim = std::nullopt);
TensorDict Unsqueeze(const TensorDict& data, int64_t dim);

// A size of -1 keeps that dim.
TensorDict Expand(const TensorDict& data, at::IntArrayRef batch_size);

std::vector<TensorDict> Split(const TensorDict& data, int64_t size,
                              int64_t dim = 0);
std::vector<TensorDict> SplitWithSizes(const TensorDict& data,
                                       at::IntArrayRef sizes, int64_t dim = 0);
std::vector<TensorDict> Chunk(const TensorDict& data, int64_t chunks,
                              int64_t dim = 0);
std::vector<TensorDict> Unbind(const TensorDict& data, int64_t dim = 0);

// `amounts` are {before, after} for batch dim 0, then for dim 1, and so on: the
// order of Python's tensordict, and the reverse of at::pad's. Non-tensor
// entries must be uniform.
TensorDict Pad(const TensorDict& data, at::IntArrayRef amounts,
               const at::Scalar& value = 0);

// The same tensors under a batch size with more dims or fewer.
TensorDict WithBatchSize(const TensorDict& data, at::IntArrayRef batch_size);

// The same tensors with a name for each batch dim, where "" is none. Operations
// keep the names of the dims that they keep.
TensorDict WithNames(const TensorDict& data,
                     const std::vector<std::string>& names);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_SHAPE_OPS_H_
