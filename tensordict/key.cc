#include "tandem/tensordict/key.h"

#include <c10/util/Exception.h>

#include <algorithm>
#include <ostream>

#include "absl/strings/str_join.h"
#include "tandem/base/text.h"

namespace tandem {

Key::Key(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) names_.emplace_back(name);
  CheckNames();
}

Key::Key(std::string_view name) {
  names_.emplace_back(name);
  CheckNames();
}

Key::Key(std::span<const std::string> names)
    : names_(names.begin(), names.end()) {
  CheckNames();
}

void Key::CheckNames() const {
  TORCH_CHECK(
      !names_.empty() && std::ranges::none_of(names_, &std::string::empty),
      "a key needs at least one name, and no empty one, but is ", *this);
}

std::string Key::ToString() const { return absl::StrJoin(names_, "/"); }

Key operator/(Key outer, const Key& inner) {
  outer.names_.append(inner.names_.begin(), inner.names_.end());
  return outer;
}

std::ostream& operator<<(std::ostream& out, const Key& key) {
  return out << internal::Quoted(key.ToString());
}

}  // namespace tandem
