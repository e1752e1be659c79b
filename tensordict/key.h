#ifndef TANDEM_TENSORDICT_KEY_H_
#define TANDEM_TENSORDICT_KEY_H_

#include <c10/util/SmallVector.h>

#include <algorithm>
#include <compare>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

namespace tandem {

// The path to an entry of a TensorDict or of a composite spec: "action", or
// {"next", "reward"}. Names are taken as they are; a dot or a slash in one does
// not nest.
class Key {
 public:
  // These throw for an empty name or path.
  Key(std::initializer_list<std::string_view> names);
  // NOLINTBEGIN(*-explicit-constructor)
  Key(std::string_view name);
  Key(const char* name) : Key(std::string_view(name)) {}
  Key(const std::string& name) : Key(std::string_view(name)) {}
  // NOLINTEND(*-explicit-constructor)

  explicit Key(std::span<const std::string> names);

  // Outermost first.
  std::span<const std::string> names() const { return names_; }

  // Such as next/reward.
  std::string ToString() const;

  // The path through `outer`, then `inner`.
  friend Key operator/(Key outer, const Key& inner);

  friend bool operator==(const Key&, const Key&) = default;
  friend std::strong_ordering operator<=>(const Key& a, const Key& b) {
    return std::lexicographical_compare_three_way(
        a.names_.begin(), a.names_.end(), b.names_.begin(), b.names_.end());
  }

 private:
  void CheckNames() const;

  // Most keys need no allocation.
  c10::SmallVector<std::string, 2> names_;
};

// In double quotes.
std::ostream& operator<<(std::ostream& out, const Key& key);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_KEY_H_
