// Indexing the batch dims of a TensorDict, by NumPy's rules. An ellipsis stands
// for batch dims only, so no index reaches into a tensor's own dims.

#ifndef TANDEM_TENSORDICT_INDEXING_H_
#define TANDEM_TENSORDICT_INDEXING_H_

#include <ATen/TensorIndexing.h>
#include <ATen/core/Tensor.h>

#include <cstdint>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Integers, forward slices, None and Ellipsis give views. Index tensors, masks
// and backward slices give copies.
//
//   using at::indexing::Ellipsis;
//   TensorDict last_step = Index(rollout, {Ellipsis, -1});
TensorDict Index(const TensorDict& data,
                 at::ArrayRef<at::indexing::TensorIndex> index);

// Writes each entry of `source` into the indexed part of the one that has its
// key in `data`, which is made of zeros if there is none. The batch size of
// `source` must be that of the indexed part, or broadcast to it.
void SetIndex(TensorDict& data, at::ArrayRef<at::indexing::TensorIndex> index,
              const TensorDict& source);

// Fills the indexed part of every tensor.
void SetIndex(TensorDict& data, at::ArrayRef<at::indexing::TensorIndex> index,
              const at::Scalar& value);

// Writes into the indexed part of one entry, which must be there. A tensor
// broadcasts to that part.
void SetAt(TensorDict& data, const Key& key,
           at::ArrayRef<at::indexing::TensorIndex> index,
           const TensorDict::Value& value);

// As at::gather along a batch dim. `index` is int64, and broadcasts from the
// left over the other batch dims.
TensorDict Gather(const TensorDict& data, int64_t dim, const at::Tensor& index);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_INDEXING_H_
