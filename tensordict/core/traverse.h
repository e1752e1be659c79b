// The walks over a container that all operations are built from. They hide
// nesting, lazy stacks, names and non-tensor entries from the operations.

#ifndef TANDEM_TENSORDICT_CORE_TRAVERSE_H_
#define TANDEM_TENSORDICT_CORE_TRAVERSE_H_

#include <ATen/core/Tensor.h>
#include <c10/util/DimVector.h>
#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// The parts, which must all be of the kind that `as` gives.
template <typename T>
std::vector<T> Each(std::span<const TensorDict::Value> parts,
                    const T* (TensorDict::Value::*as)() const) {
  std::vector<T> all;
  all.reserve(parts.size());
  for (const TensorDict::Value& part : parts) all.push_back(*(part.*as)());
  return all;
}

// With repeats.
std::vector<std::string> KeysOfAnyMember(const TensorDict& data);

// The keys of all tensors and non-tensors, however deep, in any member.
std::set<Key> AllKeys(const TensorDict& data);

// Every tensor where it is stored, so a lazy stack gives those of its members.
std::vector<at::Tensor> StoredTensors(const TensorDict& data);

// As TensorDict::Apply. With `device`, every level gets that one.
TensorDict MapTensors(const TensorDict& data, TensorDict::LeafFunction function,
                      std::optional<at::Device> device = std::nullopt);

// A change of the first `dims` batch dims into `size`.
struct BatchChange {
  int64_t dims;
  at::IntArrayRef size;

  // Makes the change to any tensor, on any device, that starts with those dims.
  TensorDict::LeafFunction function;

  // For each new dim, the old one whose name it takes, or -1. Empty for no
  // names.
  at::IntArrayRef origins = {};

  // Whether each element of the result is one of the input's. Only then can it
  // act across a lazy stack's members without stacking them, or on non-tensor
  // values that differ.
  bool only_moves = true;

  // Leaves out the non-tensor entries.
  bool tensors_only = false;
};

TensorDict ChangeBatch(const TensorDict& data, const BatchChange& change);

// Position `index` of one batch dim, as views. Along a lazy stack's own dim,
// that is the member itself.
TensorDict SelectAlong(const TensorDict& data, int64_t dim, int64_t index);
TensorDict::Value SelectAlong(const TensorDict::Value& value, int64_t dim,
                              int64_t index);

// The same entries under another batch size, which they must all start with.
// Nested containers that have fewer batch dims get it too.
TensorDict Rebatched(const TensorDict& data, at::IntArrayRef batch_size);

// Rebatched, unless `data` has at least those dims already.
TensorDict WithLeadingDims(const TensorDict& data, at::IntArrayRef batch_size,
                           const Path* path);

// A copy of the levels in which the first dims have these names, and the rest
// keep theirs.
TensorDict Named(const TensorDict& data, Names names);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_TRAVERSE_H_
