// The inside of a TensorDict, for the operations in this package.

#ifndef TANDEM_TENSORDICT_CORE_LEVEL_H_
#define TANDEM_TENSORDICT_CORE_LEVEL_H_

#include <c10/util/DimVector.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

using Names = std::span<const std::string>;

// A key that is put together only if a message needs it.
struct Path {
  const Path* outer;
  Names names;

  static Path Of(const Path* outer, const std::string& name) {
    return {outer, {&name, 1}};
  }
  Key ToKey() const {
    return outer == nullptr ? Key(names) : outer->ToKey() / Key(names);
  }
};

std::ostream& operator<<(std::ostream& out, const Path& path);

// Such as "a tensor".
const char* KindOf(const TensorDict::Value& value);

inline bool SameKind(const TensorDict::Value& a, const TensorDict::Value& b) {
  return (a.tensor() == nullptr) == (b.tensor() == nullptr) &&
         (a.nested() == nullptr) == (b.nested() == nullptr);
}

// Has entries or members, never both. Only those and the lock change once a
// level is in use.
struct Level {
  static Level& Of(const TensorDict& data) { return *data.level_; }

  // A container without entries that has the batch size, device and names of
  // `model`.
  static TensorDict EmptyLike(const TensorDict& model);

  Level() = default;
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level();

  // Levels are small, so a scan beats hashing the name.
  TensorDict::Value* Find(std::string_view name) {
    const auto found =
        std::ranges::find(entries, name, &TensorDict::Entry::name);
    return found == entries.end() ? nullptr : &found->value;
  }

  // Checks that `value` may be an entry here. Returns it on this level's
  // device, and a single non-tensor value spread over the batch.
  TensorDict::Value Admit(const Path& path, TensorDict::Value value) const;

  // For a level that is being built, and does not have the path's last name
  // yet.
  void Append(const Path& path, TensorDict::Value value) {
    entries.push_back({path.names.back(), Admit(path, std::move(value))});
  }

  // Takes one for each batch dim, or none.
  void SetNames(std::vector<std::string> new_names);

  // Calls `visit` with the level of each nested container or member.
  template <typename Visit>
  void ForEachInner(Visit visit) const {
    for (const TensorDict& member : members) visit(Of(member));
    for (const auto& [name, value] : entries) {
      if (value.nested() != nullptr) visit(Of(*value.nested()));
    }
  }

  bool Reaches(const Level& other) const;
  void Lock();
  void Unlock();

  c10::DimVector batch_size;
  std::optional<at::Device> device;
  std::vector<std::string> names;  // Empty if no dim has one.
  std::vector<TensorDict::Entry> entries;
  std::vector<TensorDict> members;
  int64_t stack_dim = 0;
  // Writes into its tensors reach files, which those into its non-tensors could
  // not.
  bool mirrors_files = false;
  bool locked = false;
  std::atomic<int> locked_holders = 0;
};

// A lazy stack of `members` in place of those of `model`, whose name for the
// stack dim it takes.
TensorDict Restack(const TensorDict& model, std::vector<TensorDict> members,
                   int64_t dim);

// `model` with each member replaced by what `function` makes of it and its
// position.
template <typename Function>
TensorDict MapMembers(const TensorDict& model, int64_t new_stack_dim,
                      Function function) {
  std::vector<TensorDict> members;
  members.reserve(model.members().size());
  for (const TensorDict& member : model.members())
    members.push_back(function(member, std::ssize(members)));
  return Restack(model, std::move(members), new_stack_dim);
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_LEVEL_H_
