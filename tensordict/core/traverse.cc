#include "tandem/tensordict/core/traverse.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/core/selection.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/regroup.h"
#include "tandem/tensordict/layout/views.h"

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

// The pieces of a change across a lazy stack's members, for Regroup.
class Pieces {
 public:
  Pieces(const TensorDict& stack, const Path* outer, const BatchChange& change)
      : stack_(stack),
        outer_(outer),
        change_(change),
        size_(stack.batch_size().slice(0, change.dims)) {}

  TensorDict operator()(int64_t owner, const Cuts& cuts) {
    if (!copies_ && !views_.contains(owner))
      views_.emplace(owner, Everywhere(stack_.members()[owner]));
    if (copies_) {
      views_.clear();
      return Copied(stack_.members()[owner], cuts);
    }
    TensorDict piece = views_.at(owner);
    for (const auto& [dim, i] : cuts) piece = SelectAlong(piece, dim, i);
    return piece;
  }

 private:
  // The result if this member stood in every place. As views that costs
  // nothing, but a copy for each member would be quadratic.
  TensorDict Everywhere(const TensorDict& member) {
    const int64_t dim = stack_.stack_dim();
    const auto repeat = [&](const at::Tensor& tensor) {
      return Repeated(tensor, dim, size_[dim]);
    };
    const auto watch = [&](const at::Tensor& tensor) {
      at::Tensor moved = change_.function(tensor);
      copies_ = copies_ || !moved.is_alias_of(tensor);
      return moved;
    };
    BatchChange watched = change_;
    watched.function = watch;
    return ChangeLevel(
        ChangeLevel(
            member, outer_,
            {.dims = change_.dims - 1, .size = size_, .function = repeat}),
        outer_, watched);
  }

  // Reads just the member's elements that end up in the piece.
  TensorDict Copied(const TensorDict& member, const Cuts& cuts) {
    const int64_t dim = stack_.stack_dim();
    while (origins_.size() < size_.size()) {
      origins_.push_back(
          change_.function(Coordinates(size_, std::ssize(origins_))));
    }
    std::vector<at::Tensor> positions = origins_;
    for (at::Tensor& along : positions) {
      for (const auto& [cut, i] : cuts) along = along.select(cut, i);
    }
    const std::vector<int64_t> size = positions[dim].sizes().vec();
    positions[dim] = at::zeros(size, at::kLong);
    std::vector<at::indexing::TensorIndex> index;
    index.reserve(positions.size());
    for (const at::Tensor& along : positions)
      index.emplace_back(along.flatten());
    std::vector<int64_t> single = size_.vec();
    single[dim] = 1;
    const Selection part(single, index);
    const auto read = [&](const at::Tensor& tensor) {
      return part.Read(tensor.unsqueeze(dim))
          .reshape(ReplacePrefix(tensor.sizes(), size_.size() - 1, size));
    };
    return ChangeLevel(member, outer_,
                       {.dims = change_.dims - 1,
                        .size = size,
                        .function = read,
                        .tensors_only = change_.tensors_only});
  }

  const TensorDict& stack_;
  const Path* outer_;
  const BatchChange& change_;
  at::IntArrayRef size_;
  bool copies_ = false;
  std::map<int64_t, TensorDict> views_;
  // For each old dim, where along it each new element was.
  std::vector<at::Tensor> origins_;
};

TensorDict MoveAcrossMembers(const TensorDict& stack, const Path* outer,
                             const BatchChange& change) {
  Pieces pieces(stack, outer, change);
  const TensorDict result =
      Regroup(change.function(Coordinates(
                  stack.batch_size().slice(0, change.dims), stack.stack_dim())),
              pieces, LazyStack);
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
