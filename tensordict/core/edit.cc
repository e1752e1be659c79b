#include "tandem/tensordict/core/edit.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "tandem/tensordict/core/traverse.h"

namespace tandem::internal {
namespace {

using Value = TensorDict::Value;

// So that later changes to the one do not reach the other.
Value Unshared(const Value& value) {
  return value.nested() == nullptr ? value : value.nested()->ShallowCopy();
}

}  // namespace

Edit& Edit::Set(const TensorDict& target, const Key& key, const Value& value) {
  Put(target, {nullptr, key.names()}, 0, value);
  return *this;
}

Edit& Edit::Update(const TensorDict& target, const TensorDict& source) {
  Merge(target, nullptr, source);
  return *this;
}

Edit& Edit::Erase(const TensorDict& target, const Key& key) {
  Remove(target, key, key.names());
  return *this;
}

bool Edit::Commit() {
  for (Change& change : changes_) {
    Level& level = Level::Of(change.level);
    if (!change.value) {
      std::erase_if(level.entries, [&](const TensorDict::Entry& entry) {
        return entry.name == change.name;
      });
    } else if (Value* earlier = level.Find(change.name)) {
      *earlier = *std::move(change.value);
    } else {
      level.entries.push_back(
          {std::move(change.name), *std::move(change.value)});
    }
  }
  return !changes_.empty();
}

void Edit::Put(const TensorDict& target, const Path& path, size_t depth,
               const Value& value) {
  Level& level = Level::Of(target);
  if (target.is_lazy()) {
    const Value whole = level.Admit(path, value);
    for (int64_t i = 0; i < std::ssize(level.members); ++i) {
      Put(level.members[i], path, depth,
          Unshared(SelectAlong(whole, level.stack_dim, i)));
    }
    return;
  }
  const std::string& name = path.names[depth];
  const bool last = depth + 1 == path.names.size();
  if (const Value* inner = last ? nullptr : level.Find(name)) {
    TORCH_CHECK(inner->nested() != nullptr, "cannot set ", path, ": ",
                Key(name), " is ", KindOf(*inner));
    Put(*inner->nested(), path, depth + 1, value);
    return;
  }
  TORCH_CHECK(!level.locked, "cannot set ", path,
              ": the container is locked; SetInPlace writes into an entry that "
              "is there");
  TORCH_CHECK(
      value.nested() == nullptr || !Level::Of(*value.nested()).Reaches(level),
      "cannot set ", path, ": a container cannot contain itself");
  if (last) {
    changes_.push_back({target, name, level.Admit(path, value)});
    return;
  }
  // New levels are attached once they are complete.
  const TensorDict fresh = Level::EmptyLike(target);
  Put(fresh, path, depth + 1, value);
  changes_.push_back({target, name, fresh});
}

void Edit::Merge(const TensorDict& target, const Path* outer,
                 const TensorDict& source) {
  if (target.is_lazy()) {
    const TensorDict whole =
        WithLeadingDims(source, target.batch_size(), outer);
    for (int64_t i = 0; i < std::ssize(target.members()); ++i) {
      Merge(target.members()[i], outer,
            SelectAlong(whole, target.stack_dim(), i));
    }
    return;
  }
  for (const auto& [name, value] : source.Entries()) {
    const Path path = Path::Of(outer, name);
    const Value* own = Level::Of(target).Find(name);
    if (value.nested() != nullptr && own != nullptr &&
        own->nested() != nullptr) {
      Merge(*own->nested(), &path, *value.nested());
    } else if (value.nested() != nullptr) {
      Put(target, path, 0,
          WithLeadingDims(*value.nested(), target.batch_size(), &path)
              .ShallowCopy());
    } else {
      Put(target, path, 0, value);
    }
  }
}

void Edit::Remove(const TensorDict& target, const Key& key, Names rest) {
  for (const TensorDict& member : target.members()) Remove(member, key, rest);
  const Value* value = Level::Of(target).Find(rest.front());
  if (value == nullptr) return;
  if (rest.size() == 1) {
    TORCH_CHECK(!target.locked(), "cannot erase ", key,
                ": the container is locked");
    changes_.push_back({target, rest.front(), std::nullopt});
  } else if (value->nested() != nullptr) {
    Remove(*value->nested(), key, rest.subspan(1));
  }
}

}  // namespace tandem::internal
