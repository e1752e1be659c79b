#include "tandem/tensordict/traverse.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/layout.h"
#include "tandem/tensordict/regroup.h"
#include "tandem/tensordict/views.h"

namespace tandem::internal {
namespace {

using Value = TensorDict::Value;

TensorDict MapLevel(const TensorDict& data, const Path* outer,
                    TensorDict::LeafFunction function,
                    std::optional<at::Device> device) {
  if (data.is_lazy()) {
    return MapMembers(data, data.stack_dim(),
                      [&](const TensorDict& member, int64_t) {
                        return MapLevel(member, outer, function, device);
                      });
  }
  TensorDict result = Level::EmptyLike(data);
  Level& out = Level::Of(result);
  if (device) out.device = device;
  out.entries.reserve(Level::Of(data).entries.size());
  for (const auto& [name, value] : Level::Of(data).entries) {
    const Path path = Path::Of(outer, name);
    if (value.tensor() == nullptr) {
      out.entries.push_back(
          {name, value.nested() == nullptr
                     ? value
                     : MapLevel(*value.nested(), &path, function, device)});
    } else if (at::Tensor mapped = function(*value.tensor());
               mapped.defined()) {
      out.Append(path, std::move(mapped));
    }
  }
  return result;
}

std::vector<std::string> NamesAfter(const std::vector<std::string>& old,
                                    const BatchChange& change) {
  if (old.empty()) return {};
  std::vector<std::string> names(change.size.size());
  for (size_t dim = 0; dim < change.origins.size(); ++dim) {
    if (change.origins[dim] >= 0) names[dim] = old[change.origins[dim]];
  }
  names.insert(names.end(), old.begin() + change.dims, old.end());
  return names;
}

TensorDict ChangeLevel(const TensorDict& data, const Path* outer,
                       const BatchChange& change);

TensorDict MoveAcrossMembers(const TensorDict& stack, const Path* outer,
                             const BatchChange& change) {
  const int64_t dim = stack.stack_dim();
  const at::IntArrayRef size = stack.batch_size().slice(0, change.dims);
  const auto repeat = [&](const at::Tensor& tensor) {
    return Repeated(tensor, dim, size[dim]);
  };
  const TensorDict result = Regroup(
      change.function(Coordinates(size, dim)),
      [&](int64_t owner) {
        const TensorDict everywhere = ChangeLevel(
            stack.members()[owner], outer,
            {.dims = change.dims - 1, .size = size, .function = repeat});
        return ChangeLevel(everywhere, outer, change);
      },
      [](const TensorDict& part, int64_t along, int64_t index) {
        return SelectAlong(part, along, index);
      },
      LazyStack);
  const std::vector<std::string> names =
      NamesAfter(Level::Of(stack).names, change);
  return names.empty() ? result : Named(result, names);
}

std::optional<Value> ChangeValue(const Value& value, const Path& path,
                                 const BatchChange& change) {
  if (value.nested() != nullptr)
    return ChangeLevel(*value.nested(), &path, change);
  if (value.tensor() != nullptr) {
    at::Tensor result = change.function(*value.tensor());
    return result.defined() ? std::optional<Value>(std::move(result))
                            : std::nullopt;
  }
  if (change.tensors_only) return std::nullopt;
  const c10::DimVector shape =
      ReplacePrefix(value.shape(), change.dims, change.size);
  if (change.only_moves)
    return Rearranged(*value.non_tensor(), shape, change.function);
  TORCH_CHECK(value.non_tensor()->IsUniform(),
              "this operation cannot be applied to ", path,
              ", whose non-tensor values differ within the batch");
  return SpreadOver(NonTensor::FromJson(value.non_tensor()->AsJson()), shape);
}

TensorDict ChangeLevel(const TensorDict& data, const Path* outer,
                       const BatchChange& change) {
  const Level& level = Level::Of(data);
  if (data.is_lazy() && level.stack_dim >= change.dims) {
    return MapMembers(data,
                      level.stack_dim - change.dims + std::ssize(change.size),
                      [&](const TensorDict& member, int64_t) {
                        return ChangeLevel(member, outer, change);
                      });
  }
  if (data.is_lazy() && change.only_moves)
    return MoveAcrossMembers(data, outer, change);

  TensorDict result(ReplacePrefix(level.batch_size, change.dims, change.size),
                    level.device);
  Level& out = Level::Of(result);
  out.SetNames(NamesAfter(level.names, change));
  out.entries.reserve(level.entries.size());
  const std::vector<TensorDict::Entry> stacked =
      data.is_lazy() ? data.Entries() : std::vector<TensorDict::Entry>();
  for (const auto& [name, value] : data.is_lazy() ? stacked : level.entries) {
    const Path path = Path::Of(outer, name);
    if (std::optional<Value> changed = ChangeValue(value, path, change))
      out.Append(path, *std::move(changed));
  }
  return result;
}

TensorDict RebatchedLevel(const TensorDict& data, const Path* outer,
                          at::IntArrayRef size) {
  if (data.is_lazy() && data.stack_dim() < std::ssize(size) &&
      size[data.stack_dim()] == std::ssize(data.members())) {
    return MapMembers(
        data, data.stack_dim(), [&](const TensorDict& member, int64_t) {
          return RebatchedLevel(member, outer, Without(size, data.stack_dim()));
        });
  }
  TensorDict result(size, data.device());
  Level& out = Level::Of(result);
  std::vector<std::string> names = data.names();
  names.resize(size.size());
  out.SetNames(std::move(names));
  for (const auto& [name, value] : data.Entries()) {
    const Path path = Path::Of(outer, name);
    if (value.nested() != nullptr) {
      const TensorDict& nested = *value.nested();
      out.Append(path, nested.batch_size().size() < size.size()
                           ? RebatchedLevel(nested, &path, size)
                           : nested.ShallowCopy());
    } else if (value.non_tensor() != nullptr &&
               value.shape().size() < size.size() &&
               StartsWith(size, value.shape())) {
      out.Append(path, SpreadOver(*value.non_tensor(), size));
    } else {
      out.Append(path, value);
    }
  }
  return result;
}

}  // namespace

std::vector<std::string> KeysOfAnyMember(const TensorDict& data) {
  if (!data.is_lazy()) return data.Keys();
  std::vector<std::string> keys;
  for (const TensorDict& member : data.members())
    std::ranges::copy(KeysOfAnyMember(member), std::back_inserter(keys));
  return keys;
}

std::set<Key> AllKeys(const TensorDict& data) {
  std::set<Key> keys;
  for (const TensorDict& member : data.members()) keys.merge(AllKeys(member));
  for (const auto& [name, value] : Level::Of(data).entries) {
    if (value.nested() == nullptr) {
      keys.emplace(name);
      continue;
    }
    for (const Key& inner : AllKeys(*value.nested()))
      keys.insert(Key(name) / inner);
  }
  return keys;
}

std::vector<at::Tensor> StoredTensors(const TensorDict& data) {
  std::vector<at::Tensor> tensors;
  MapTensors(data, [&](const at::Tensor& tensor) {
    tensors.push_back(tensor);
    return at::Tensor();
  });
  return tensors;
}

TensorDict MapTensors(const TensorDict& data, TensorDict::LeafFunction function,
                      std::optional<at::Device> device) {
  return MapLevel(data, nullptr, function, device);
}

TensorDict ChangeBatch(const TensorDict& data, const BatchChange& change) {
  return ChangeLevel(data, nullptr, change);
}

TensorDict SelectAlong(const TensorDict& data, int64_t dim, int64_t index) {
  if (data.is_lazy()) {
    const int64_t own = data.stack_dim();
    if (dim == own) return data.members()[index];
    return MapMembers(data, dim < own ? own - 1 : own,
                      [&](const TensorDict& member, int64_t) {
                        return SelectAlong(member, dim < own ? dim : dim - 1,
                                           index);
                      });
  }
  const Level& level = Level::Of(data);
  TensorDict result(Without(level.batch_size, dim), level.device);
  Level& out = Level::Of(result);
  if (std::vector<std::string> names = level.names; !names.empty()) {
    names.erase(names.begin() + dim);
    out.SetNames(std::move(names));
  }
  out.entries.reserve(level.entries.size());
  for (const auto& [name, value] : level.entries)
    out.entries.push_back({name, SelectAlong(value, dim, index)});
  return result;
}

Value SelectAlong(const Value& value, int64_t dim, int64_t index) {
  const auto select = [&](const at::Tensor& tensor) {
    return tensor.select(dim, index);
  };
  if (value.tensor() != nullptr) return select(*value.tensor());
  if (value.non_tensor() != nullptr)
    return Rearranged(*value.non_tensor(), Without(value.shape(), dim), select);
  return SelectAlong(*value.nested(), dim, index);
}

TensorDict Rebatched(const TensorDict& data, at::IntArrayRef batch_size) {
  return RebatchedLevel(data, nullptr, batch_size);
}

TensorDict WithLeadingDims(const TensorDict& data, at::IntArrayRef batch_size,
                           const Path* path) {
  return StartsWith(data.batch_size(), batch_size)
             ? data
             : RebatchedLevel(data, path, batch_size);
}

TensorDict Named(const TensorDict& data, Names names) {
  TensorDict result = Level::EmptyLike(data);
  if (data.is_lazy()) {
    std::vector<std::string> inner(names.begin(), names.end());
    if (data.stack_dim() < std::ssize(inner))
      inner.erase(inner.begin() + data.stack_dim());
    std::vector<TensorDict> members;
    for (const TensorDict& member : data.members())
      members.push_back(Named(member, inner));
    result = LazyStack(std::move(members), data.stack_dim());
  }
  std::vector<std::string> all = data.names();
  std::ranges::copy(names, all.begin());
  Level::Of(result).SetNames(std::move(all));
  for (const auto& [name, value] : Level::Of(data).entries) {
    Level::Of(result).entries.push_back(
        {name,
         value.nested() == nullptr ? value : Named(*value.nested(), names)});
  }
  return result;
}

}  // namespace tandem::internal
