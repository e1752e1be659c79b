#ifndef TANDEM_TENSORDICT_CORE_EDIT_H_
#define TANDEM_TENSORDICT_CORE_EDIT_H_

#include <c10/util/SmallVector.h>

#include <cstddef>
#include <optional>
#include <string>

#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Changes to which entries containers have. Each method checks, and may throw;
// only Commit changes anything, and it cannot fail.
class Edit {
 public:
  Edit& Set(const TensorDict& target, const Key& key,
            const TensorDict::Value& value);
  Edit& Update(const TensorDict& target, const TensorDict& source);
  Edit& Erase(const TensorDict& target, const Key& key);

  // In the order given. Returns whether there was anything to do.
  bool Commit();

 private:
  struct Change {
    TensorDict level;
    std::string name;
    std::optional<TensorDict::Value> value;  // Nothing erases.
  };

  // Sets the part of `path` from name `depth` on.
  void Put(const TensorDict& target, const Path& path, size_t depth,
           const TensorDict::Value& value);
  void Merge(const TensorDict& target, const Path* outer,
             const TensorDict& source);
  void Remove(const TensorDict& target, const Key& key, Names rest);

  c10::SmallVector<Change, 1> changes_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_EDIT_H_
