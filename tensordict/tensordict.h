#ifndef TANDEM_TENSORDICT_TENSORDICT_H_
#define TANDEM_TENSORDICT_TENSORDICT_H_

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/tensordict/key.h"

namespace tandem {

// Tensors under nested keys, all of whose shapes start with one batch size. A
// container with a device moves whatever is put in it there; one without leaves
// each tensor where it is.
//
// This is a handle, like at::Tensor: copies refer to the same container. Misuse
// throws c10::Error, and a call that throws changes nothing. Many threads may
// read, if none writes.
//
// indexing.h and shape_ops.h hold the operations on batch dims.
class TensorDict {
 public:
  class Value;
  struct Entry;
  using Leaf = std::pair<Key, at::Tensor>;
  using LeafFunction = c10::function_ref<at::Tensor(const at::Tensor&)>;

  // Empty, without batch dims.
  TensorDict();
  explicit TensorDict(at::IntArrayRef batch_size,
                      std::optional<at::Device> device = std::nullopt);
  // NOLINTNEXTLINE(*-explicit-constructor): a shape is no container.
  explicit TensorDict(std::initializer_list<int64_t> batch_size,
                      std::optional<at::Device> device = std::nullopt)
      : TensorDict(at::IntArrayRef(batch_size), device) {}
  TensorDict(std::initializer_list<std::pair<Key, Value>> entries,
             at::IntArrayRef batch_size,
             std::optional<at::Device> device = std::nullopt);

  at::IntArrayRef batch_size() const;
  int64_t batch_dims() const {
    return static_cast<int64_t>(batch_size().size());
  }
  std::optional<at::Device> device() const;

  // This level's entries in the order they were added. Valid until the next
  // change.
  std::span<const Entry> entries() const;

  // Every tensor, however deep, with its full key.
  std::vector<Leaf> Leaves() const;

  bool Contains(const Key& key) const { return Find(key) != nullptr; }

  // Null if there is no such entry. Valid until the next change.
  const Value* Find(const Key& key) const;

  at::Tensor Get(const Key& key) const;
  at::Tensor operator[](const Key& key) const { return Get(key); }
  TensorDict GetNested(const Key& key) const;

  // Adds or replaces an entry, making the levels that lead to it. Nothing is
  // copied unless it has to change device. A nested container may have more
  // batch dims than its parent.
  TensorDict& Set(const Key& key, const Value& value);

  // Sets every entry of `source`, merging the nested containers that both have.
  TensorDict& Update(const TensorDict& source);

  // Copies every tensor of `source` into the tensor that has its key here, and
  // must have its shape.
  TensorDict& UpdateInPlace(const TensorDict& source);

  // Returns whether there was such an entry.
  bool Erase(const Key& key);

  // A new container that shares the tensors under `keys`, all of which must be
  // present.
  [[nodiscard]] TensorDict Select(const std::vector<Key>& keys) const;

  // New containers at every level, sharing the tensors.
  [[nodiscard]] TensorDict ShallowCopy() const;

  // Shares nothing.
  [[nodiscard]] TensorDict Clone() const;

  // A new container with this device. The copy is complete when the call
  // returns.
  [[nodiscard]] TensorDict To(at::Device device) const;

  // A new container of what `function` makes of each tensor. If it changes the
  // batch dims, `batch_size` says into what.
  [[nodiscard]] TensorDict Apply(LeafFunction function) const;
  [[nodiscard]] TensorDict Apply(LeafFunction function,
                                 at::IntArrayRef batch_size) const;

 private:
  struct Level;

  std::shared_ptr<Level> level_;
};

// What a key leads to: a tensor or a nested container.
class TensorDict::Value {
 public:
  // NOLINTBEGIN(*-explicit-constructor)
  Value(at::Tensor tensor) : held_(std::move(tensor)) {}
  Value(TensorDict nested) : held_(std::move(nested)) {}
  // NOLINTEND(*-explicit-constructor)

  // Each is null if the value is of another kind.
  const at::Tensor* tensor() const { return std::get_if<at::Tensor>(&held_); }
  const TensorDict* nested() const { return std::get_if<TensorDict>(&held_); }

 private:
  std::variant<at::Tensor, TensorDict> held_;
};

struct TensorDict::Entry {
  std::string name;
  Value value;
};

// Shows keys, shapes, dtypes and devices, but no values.
std::ostream& operator<<(std::ostream& out, const TensorDict& data);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_TENSORDICT_H_
