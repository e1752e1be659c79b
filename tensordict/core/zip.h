// Pairing the entries of several containers by key.

#ifndef TANDEM_TENSORDICT_CORE_ZIP_H_
#define TANDEM_TENSORDICT_CORE_ZIP_H_

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <optional>
#include <span>
#include <vector>

#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// The entries with one key in each of several containers.
struct Zipped {
  const Path& path;
  // All tensors, or all non-tensors.
  std::span<const TensorDict::Value> values;
  int64_t batch_dims;      // That all of their levels have.
  const at::Tensor& side;  // The part of Zip's `side` that belongs to them.
};

using ZipFunction =
    c10::function_ref<std::optional<TensorDict::Value>(const Zipped&)>;

// Pairs the entries of containers by key; all must have the same keys and batch
// size. The result is shaped like the first, and is a lazy stack wherever any
// of them is. `side` is undefined, or has the first one's batch size.
TensorDict Zip(std::span<const TensorDict> parts, ZipFunction function,
               const at::Tensor& side = {});

// The entry at the end of `path` in each level, none of them lazy. Throws
// "`failure`: ..." unless all have it, and of one kind.
void Pair(std::span<const TensorDict> levels, const Path& path,
          const char* failure, std::vector<TensorDict::Value>& values);

// Throws likewise if some level has a key that the first lacks.
void CheckNoExtraKeys(std::span<const TensorDict> levels, const Path* outer,
                      const char* failure);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_ZIP_H_
