#ifndef TANDEM_SPECS_COMPOSITE_H_
#define TANDEM_SPECS_COMPOSITE_H_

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

// What a TensorDict may be: specs under nested keys, a shape that all of theirs
// start with, and perhaps a device, to which it moves every spec put in it.
//
// Unlike a TensorDict this is a value: editing a copy leaves the original
// alone.
class Composite {
 public:
  using Value = std::variant<Spec, Composite>;
  struct Entry;

  Composite();
  Composite(std::initializer_list<std::pair<Key, Value>> entries,
            at::IntArrayRef shape = {},
            std::optional<at::Device> device = std::nullopt);

  at::IntArrayRef shape() const { return shape_; }
  std::optional<at::Device> device() const { return device_; }

  // This level's entries in the order they were added.
  std::span<const Entry> entries() const;

  // Every leaf, however deep, with its full key.
  std::vector<std::pair<Key, Spec>> Leaves() const;

  bool Has(const Key& key) const;
  Spec Get(const Key& key) const;
  Spec operator[](const Key& key) const { return Get(key); }
  Composite GetNested(const Key& key) const;

  // Adds or replaces an entry, making the levels that lead to it. A failure
  // changes nothing.
  Composite& Set(const Key& key, const Value& value);

  // Returns whether there was such an entry.
  bool Erase(const Key& key);

  TensorDict Rand(Rng& rng) const;
  TensorDict Zero() const;

  // Whether `data` has a member under every key. It may have other entries too.
  bool Contains(const TensorDict& data) const;

  // A new container in which the entries that have a spec are projected, and
  // the others shared.
  TensorDict Project(const TensorDict& data) const;

  [[nodiscard]] Composite To(at::Device device) const;

  // To a shape that this one broadcasts to.
  [[nodiscard]] Composite Expand(at::IntArrayRef shape) const;

  // Leaves this level and those inside it without a device. Each leaf keeps its
  // own.
  Composite& ClearDevice();

  // The order of entries does not matter.
  friend bool operator==(const Composite& a, const Composite& b);

 private:
  using Names = std::span<const std::string>;

  const Value* Find(Names names) const;
  const Value& Require(const Key& key) const;
  void Set(const Key& key, Names rest, const Value& value);
  bool Erase(Names names);

  std::vector<int64_t> shape_;
  std::optional<at::Device> device_;
  std::vector<Entry> entries_;
};

struct Composite::Entry {
  std::string name;
  Value value;
};

std::ostream& operator<<(std::ostream& out, const Composite& spec);

}  // namespace tandem

#endif  // TANDEM_SPECS_COMPOSITE_H_
