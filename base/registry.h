#ifndef TANDEM_BASE_REGISTRY_H_
#define TANDEM_BASE_REGISTRY_H_

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/at_startup.h"
#include "tandem/base/interpreter.h"
#include "tandem/base/text.h"

namespace tandem::internal {

// Factories by id. Thread-safe. Registration runs before `main`, where an
// exception would abort, so an id that was registered twice is reported when it
// is asked for. The factory under kHostedPrefix serves all ids that start so.
template <typename Factory>
class Registry {
 public:
  // `kind` names the things in messages, such as "environment".
  explicit Registry(std::string_view kind) : kind_(kind) {}

  // A built-in factory serves only if the program has none with its id.
  void Add(std::string_view id, Factory factory) {
    const std::scoped_lock lock(mutex_);
    Claims& claims = factories_[std::string(id)];
    (BuiltInScope::IsActive() ? claims.built_in : claims.custom)
        .push_back(std::move(factory));
  }

  // Throws ArgError unless exactly one factory has this id.
  Factory Find(std::string_view id) const {
    const std::vector<std::string> ids = Ids();
    const std::scoped_lock lock(mutex_);
    auto found = factories_.find(id);
    if (found == factories_.end() && IsPythonCode(id)) {
      found = factories_.find(kPythonPrefix);
      if (found == factories_.end()) {
        throw ArgError(absl::StrCat("the ", kind_, " ", Quoted(id),
                                    " is Python code, which only the Python "
                                    "package and its tandem command can run"));
      }
    }
    if (found == factories_.end()) {
      throw ArgError(absl::StrCat("unknown ", kind_, " ", Quoted(id),
                                  Alternatives(id, ids)));
    }
    const auto& [custom, built_in] = found->second;
    const std::vector<Factory>& claims = custom.empty() ? built_in : custom;
    if (claims.size() > 1) {
      throw ArgError(absl::StrCat("the ", kind_, " ", Quoted(id),
                                  " is registered more than once"));
    }
    return claims.front();
  }

  // In alphabetical order.
  std::vector<std::string> Ids() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> ids;
    ids.reserve(factories_.size());
    for (const auto& [id, factories] : factories_) {
      if (id != kPythonPrefix) ids.push_back(id);
    }
    return ids;
  }

 private:
  struct Claims {
    std::vector<Factory> custom;
    std::vector<Factory> built_in;
  };

  std::string kind_;
  mutable std::mutex mutex_;
  // Guarded by mutex_.
  std::map<std::string, Claims, std::less<>> factories_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_REGISTRY_H_
