#ifndef TANDEM_TENSORDICT_TENSORDICT_H_
#define TANDEM_TENSORDICT_TENSORDICT_H_

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/tensordict/key.h"
#include "tandem/tensordict/non_tensor.h"

namespace tandem {
namespace internal {
struct Level;
}  // namespace internal

// Tensors under nested keys, all of whose shapes start with one batch size. A
// container with a device moves whatever is put in it there; one without leaves
// each tensor where it is.
//
// A container may also be a lazy stack (see LazyStack), which holds other
// containers instead of entries. It has the keys that all of them have. Reading
// one stacks a copy, and writing one goes to each member.
//
// This is a handle, like at::Tensor: copies refer to the same container. Misuse
// throws c10::Error, and a call that throws changes nothing. Many threads may
// read, if none writes.
//
// Most operations are free functions; docs/tensordict.md lists their headers.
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

  // One for each batch dim, and empty for a dim without a name. See WithNames.
  std::vector<std::string> names() const;

  // The batch dim with this name.
  int64_t Dim(std::string_view name) const;

  // A lazy stack's members lie along stack_dim. Any other container has none.
  bool is_lazy() const { return !members().empty(); }
  std::span<const TensorDict> members() const;
  int64_t stack_dim() const;

  // This level's keys and entries, in the order they were added. A lazy stack
  // throws for Entries if its members differ in keys or shapes.
  std::vector<std::string> Keys() const;
  std::vector<Entry> Entries() const;

  // Every tensor among the Entries, however deep, with its full key.
  std::vector<Leaf> Leaves() const;

  bool Contains(const Key& key) const;
  std::optional<Value> Find(const Key& key) const;

  at::Tensor Get(const Key& key) const;
  at::Tensor Get(const Key& key, const at::Tensor& fallback) const;
  at::Tensor operator[](const Key& key) const { return Get(key); }
  TensorDict GetNested(const Key& key) const;
  NonTensor GetNonTensor(const Key& key) const;

  // Adds or replaces an entry, making the levels that lead to it. Nothing is
  // copied unless it has to change device. A nested container may have more
  // batch dims than its parent.
  TensorDict& Set(const Key& key, const Value& value);

  // Sets every entry of `source`, merging the nested containers that both have.
  TensorDict& Update(const TensorDict& source);

  // These copy into the tensors that are here, which must have the same shapes.
  TensorDict& SetInPlace(const Key& key, const Value& value);
  TensorDict& UpdateInPlace(const TensorDict& source);

  // Returns whether there was such an entry.
  bool Erase(const Key& key);

  // While a container is locked, no entry can be set or erased in it or in
  // those inside it, but their values can still be written in place. One that a
  // locked container holds cannot be unlocked. New containers made from a
  // locked one are not locked.
  bool locked() const;
  TensorDict& Lock();
  TensorDict& Unlock();

  // A new container that shares the entries under `keys`. If `strict`, all must
  // be present.
  [[nodiscard]] TensorDict Select(const std::vector<Key>& keys,
                                  bool strict = true) const;

  // New containers at every level, sharing the tensors.
  [[nodiscard]] TensorDict ShallowCopy() const;

  // Shares nothing.
  [[nodiscard]] TensorDict Clone() const;

  // A new container with this device. A copy to the CPU is complete when the
  // call returns, whatever `non_blocking` says.
  [[nodiscard]] TensorDict To(at::Device device,
                              bool non_blocking = false) const;

  // A new container with every tensor cast, flags and indices too.
  [[nodiscard]] TensorDict To(at::ScalarType dtype) const;

  // A new container with `function` applied to each tensor. An undefined result
  // drops the entry. In a lazy stack, `function` gets each member's tensors.
  [[nodiscard]] TensorDict Apply(LeafFunction function) const;

  // For a function that turns the batch dims into `batch_size`. Names are
  // dropped, and non-tensor entries must be uniform.
  [[nodiscard]] TensorDict Apply(LeafFunction function,
                                 at::IntArrayRef batch_size) const;

 private:
  friend struct internal::Level;

  std::shared_ptr<internal::Level> level_;
};

// The value under a key: a tensor, a nested TensorDict or a NonTensor.
class TensorDict::Value {
 public:
  // NOLINTBEGIN(*-explicit-constructor)
  Value(at::Tensor tensor) : held_(std::move(tensor)) {}
  Value(TensorDict nested) : held_(std::move(nested)) {}
  Value(NonTensor values) : held_(std::move(values)) {}
  // NOLINTEND(*-explicit-constructor)

  // Each is null if the value is of another kind.
  const at::Tensor* tensor() const { return std::get_if<at::Tensor>(&held_); }
  const TensorDict* nested() const { return std::get_if<TensorDict>(&held_); }
  const NonTensor* non_tensor() const { return std::get_if<NonTensor>(&held_); }

  // For a nested container, its batch size.
  at::IntArrayRef shape() const;

 private:
  std::variant<at::Tensor, TensorDict, NonTensor> held_;
};

struct TensorDict::Entry {
  std::string name;
  Value value;
};

// Stacks containers of one batch size without copying them. They may differ in
// keys and in their tensors' shapes. A change to a member shows in the stack,
// and vice versa. The stack has a device if all members have the same.
TensorDict LazyStack(std::vector<TensorDict> members, int64_t dim = 0);

// Shows keys, shapes, dtypes and devices, but no tensor's values.
std::ostream& operator<<(std::ostream& out, const TensorDict& data);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_TENSORDICT_H_
