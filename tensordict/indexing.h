// Indexing the batch dims of a TensorDict, by NumPy's rules. An ellipsis stands
// for batch dims only, so no index reaches into a tensor's own dims. Slices
// step forwards only, as in libtorch.

#ifndef TANDEM_TENSORDICT_INDEXING_H_
#define TANDEM_TENSORDICT_INDEXING_H_

#include <ATen/TensorIndexing.h>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Integers, slices, None and Ellipsis give views; index tensors and masks give
// copies.
//
//   using at::indexing::Ellipsis;
//   TensorDict last_step = Index(rollout, {Ellipsis, -1});
TensorDict Index(const TensorDict& data,
                 at::ArrayRef<at::indexing::TensorIndex> index);

// Writes each tensor of `source` into the indexed part of the tensor that has
// its key in `data`. The batch size of `source` must be that of the indexed
// part, or broadcast to it.
void SetIndex(TensorDict& data, at::ArrayRef<at::indexing::TensorIndex> index,
              const TensorDict& source);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_INDEXING_H_
