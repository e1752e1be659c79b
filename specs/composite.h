// Composite: the spec of a TensorDict.
//
//   Composite({{"position", Bounded(-1, 1, {3})}, {"gear", Categorical(4)}})

#ifndef TANDEM_SPECS_COMPOSITE_H_
#define TANDEM_SPECS_COMPOSITE_H_

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/base/rng.h"
#include "tandem/specs/spec.h"
#include "tandem/tensordict/key.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

class Composite;

namespace internal {

// As Stack, but stacked even if the members are equal.
Composite Stacked(std::vector<Composite> members, int64_t dim);

}  // namespace internal

// Stands for an entry whose key is known and whose spec is not.
inline constexpr std::monostate kNoSpec;

// Specs under nested keys, whose shapes all start with the composite's. If it
// has a device, it moves every spec that is put in it there.
//
// Stack (spec_ops.h) of composites that differ gives a stacked composite. Like
// a lazy stack, that has members instead of entries, and the keys that all
// members have.
//
// Unlike a TensorDict, this is a value type: editing a copy leaves the original
// unchanged.
class Composite {
 public:
  using Value = std::variant<Spec, Composite, std::monostate>;
  struct Entry;

  Composite();
  Composite(std::initializer_list<std::pair<Key, Value>> entries,
            at::IntArrayRef shape = {},
            std::optional<at::Device> device = std::nullopt);

  at::IntArrayRef shape() const { return shape_; }
  std::optional<at::Device> device() const { return device_; }

  bool is_stacked() const { return !members_.empty(); }
  std::span<const Composite> members() const { return members_; }
  int64_t stack_dim() const;

  // This level's entries in the order they were added. Throws if the members of
  // a stacked composite differ in keys, or in leaves that cannot be stacked.
  std::vector<Entry> Entries() const;

  // Every leaf among the Entries, however deep, with its full key.
  std::vector<std::pair<Key, Spec>> Leaves() const;

  // True for an entry without a spec too.
  bool Has(const Key& key) const;
  std::optional<Value> Find(const Key& key) const;

  Spec Get(const Key& key) const;
  Spec operator[](const Key& key) const { return Get(key); }
  Composite GetNested(const Key& key) const;

  // Adds or replaces an entry, making the levels that lead to it. A failure
  // changes nothing.
  Composite& Set(const Key& key, const Value& value);

  // Sets every entry of `source`, merging the composites that both have.
  Composite& Update(const Composite& source);

  // Returns whether there was such an entry.
  bool Erase(const Key& key);

  // With the batch size [*batch, *shape], and without the entries that have no
  // spec. A stacked composite gives a lazy stack.
  TensorDict Rand(Rng& rng, at::IntArrayRef batch = {}) const;
  TensorDict Zero(at::IntArrayRef batch = {}) const;

  // Whether every entry that has a spec is in `data` and satisfies it. `data`
  // may have other entries too.
  bool Contains(const TensorDict& data) const;

  // A new container in which the entries that have a spec are projected, and
  // the others shared.
  TensorDict Project(const TensorDict& data) const;

  [[nodiscard]] Composite To(at::Device device) const;
  [[nodiscard]] Composite To(at::ScalarType dtype) const;

  // To a shape that this one broadcasts to.
  [[nodiscard]] Composite Expand(at::IntArrayRef shape) const;

  // Removes the device of this composite, of its members and of nested
  // composites. Each leaf keeps its own.
  Composite& ClearDevice();

  // The order of entries does not matter.
  friend bool operator==(const Composite& a, const Composite& b);

 private:
  friend Composite internal::Stacked(std::vector<Composite> members,
                                     int64_t dim);

  using Names = std::span<const std::string>;

  Value Require(const Key& key) const;
  void Set(const Key& key, Names rest, const Value& value);

  // Changes every leaf, and gives every level this device, if any.
  void Change(c10::function_ref<Spec(const Spec&)> function,
              std::optional<at::Device> device);

  std::vector<int64_t> shape_;
  std::optional<at::Device> device_;
  std::vector<Entry> entries_;
  std::vector<Composite> members_;
  int64_t stack_dim_ = 0;
};

struct Composite::Entry {
  std::string name;
  Value value;
};

std::ostream& operator<<(std::ostream& out, const Composite& spec);

}  // namespace tandem

#endif  // TANDEM_SPECS_COMPOSITE_H_
