#include "tandem/tensordict/key_ops.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tandem/tensordict/core/edit.h"
#include "tandem/tensordict/core/level.h"

namespace tandem {
namespace {

using internal::Level;
using internal::Names;

void PlanRename(const TensorDict& data, Names from, Names to,
                internal::Edit& edit) {
  if (data.is_lazy()) {
    for (const TensorDict& member : data.members())
      PlanRename(member, from, to, edit);
  } else if (from.size() > 1 && to.size() > 1 && from.front() == to.front()) {
    PlanRename(data.GetNested(from.front()), from.subspan(1), to.subspan(1),
               edit);
  } else if (const std::optional<TensorDict::Value> value =
                 data.Find(Key(from))) {
    edit.Erase(data, Key(from));
    if (from.size() == 1 && to.size() > 1 && from.front() == to.front()) {
      edit.Set(data, to.front(),
               Level::EmptyLike(data).Set(Key(to.subspan(1)), *value));
    } else {
      edit.Set(data, Key(to), *value);
    }
  }
}

void AddFlattened(const TensorDict& data, const std::string& prefix,
                  std::string_view separator, TensorDict& flat) {
  for (const auto& [name, value] : data.Entries()) {
    const std::string key = prefix + name;
    if (value.nested() != nullptr) {
      AddFlattened(*value.nested(), absl::StrCat(key, separator), separator,
                   flat);
      continue;
    }
    TORCH_CHECK(!flat.Contains(key),
                "cannot flatten the keys: two entries would both be ",
                Key(key));
    flat.Set(key, value);
  }
}

void AddUnflattened(const TensorDict& data,
                    const std::vector<std::string>& outer,
                    std::string_view separator, TensorDict& result) {
  for (const auto& [name, value] : data.Entries()) {
    std::vector<std::string> names = outer;
    for (const std::string_view part : absl::StrSplit(name, separator))
      names.emplace_back(part);
    const Key key(names);
    const std::optional<TensorDict::Value> there = result.Find(key);
    const bool mergeable =
        value.nested() != nullptr && !value.nested()->is_lazy();
    TORCH_CHECK(!there || (mergeable && there->nested() != nullptr),
                "cannot unflatten the keys: two entries would both be ", key);
    if (!mergeable) {
      result.Set(key, value.nested() == nullptr
                          ? value
                          : UnflattenKeys(*value.nested(), separator));
      continue;
    }
    if (!there) result.Set(key, Level::EmptyLike(*value.nested()));
    AddUnflattened(*value.nested(), names, separator, result);
  }
}

template <typename Operation>
TensorDict EachMember(const TensorDict& stack, Operation operation,
                      std::string_view separator) {
  return internal::MapMembers(stack, stack.stack_dim(),
                              [&](const TensorDict& member, int64_t) {
                                return operation(member, separator);
                              });
}

}  // namespace

TensorDict Exclude(const TensorDict& data, const std::vector<Key>& keys) {
  TensorDict result = data.ShallowCopy();
  for (const Key& key : keys) result.Erase(key);
  return result;
}

std::optional<TensorDict::Value> Pop(TensorDict& data, const Key& key) {
  std::optional<TensorDict::Value> value = data.Find(key);
  if (value) data.Erase(key);
  return value;
}

void Rename(TensorDict& data, const Key& from, const Key& to) {
  TORCH_CHECK(data.Contains(from), "cannot rename ", from,
              ": there is no such entry");
  if (from == to) return;
  internal::Edit edit;
  PlanRename(data, from.names(), to.names(), edit);
  edit.Commit();
}

TensorDict FlattenKeys(const TensorDict& data, std::string_view separator) {
  if (data.is_lazy()) return EachMember(data, FlattenKeys, separator);
  TensorDict flat = Level::EmptyLike(data);
  AddFlattened(data, "", separator, flat);
  return flat;
}

TensorDict UnflattenKeys(const TensorDict& data, std::string_view separator) {
  TORCH_CHECK(!separator.empty(),
              "cannot unflatten the keys at an empty separator");
  if (data.is_lazy()) return EachMember(data, UnflattenKeys, separator);
  TensorDict result = Level::EmptyLike(data);
  AddUnflattened(data, {}, separator, result);
  return result;
}

}  // namespace tandem
