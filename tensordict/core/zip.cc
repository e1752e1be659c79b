#include "tandem/tensordict/core/zip.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/tensordict/core/traverse.h"

namespace tandem::internal {
namespace {

using Value = TensorDict::Value;

TensorDict ZipLevels(std::span<const TensorDict> parts, const Path* outer,
                     ZipFunction function, const at::Tensor& side) {
  constexpr const char* kFailure = "cannot pair the containers";
  if (const auto lazy = std::ranges::find_if(parts, &TensorDict::is_lazy);
      lazy != parts.end()) {
    const int64_t dim = lazy->stack_dim();
    std::vector<TensorDict> whole;
    for (const TensorDict& part : parts) {
      whole.push_back(
          WithLeadingDims(part, lazy->batch_size().slice(0, dim + 1), outer));
    }
    return MapMembers(*lazy, dim, [&](const TensorDict& /*member*/, int64_t i) {
      std::vector<TensorDict> slices;
      slices.reserve(whole.size());
      for (const TensorDict& part : whole)
        slices.push_back(SelectAlong(part, dim, i));
      return ZipLevels(
          slices, outer, function,
          side.defined() && dim < side.dim() ? side.select(dim, i) : side);
    });
  }
  CheckNoExtraKeys(parts, outer, kFailure);
  TensorDict result = Level::EmptyLike(parts.front());
  const int64_t batch_dims =
      std::ranges::min(parts, {}, &TensorDict::batch_dims).batch_dims();
  std::vector<Value> values;
  for (const auto& [name, first] : Level::Of(parts.front()).entries) {
    const Path path = Path::Of(outer, name);
    Pair(parts, path, kFailure, values);
    std::optional<Value> value =
        first.nested() == nullptr
            ? function({path, values, batch_dims, side})
            : ZipLevels(Each(values, &Value::nested), &path, function, side);
    if (value && (value->tensor() == nullptr || value->tensor()->defined()))
      Level::Of(result).Append(path, *std::move(value));
  }
  return result;
}

}  // namespace

TensorDict Zip(std::span<const TensorDict> parts, ZipFunction function,
               const at::Tensor& side) {
  TORCH_CHECK(!parts.empty(), "there must be at least one container");
  for (const TensorDict& part : parts) {
    TORCH_CHECK(part.batch_size() == parts.front().batch_size(),
                "cannot pair containers of the batch sizes ",
                parts.front().batch_size(), " and ", part.batch_size());
  }
  return ZipLevels(parts, nullptr, function, side);
}

void Pair(std::span<const TensorDict> levels, const Path& path,
          const char* failure, std::vector<Value>& values) {
  values.clear();
  for (const TensorDict& level : levels) {
    const Value* value = Level::Of(level).Find(path.names.back());
    TORCH_CHECK(value != nullptr, failure, ": ", path, " is missing from part ",
                values.size());
    const Value& first = values.empty() ? *value : values.front();
    TORCH_CHECK(SameKind(*value, first), failure, ": ", path, " is ",
                KindOf(first), " in part 0, but ", KindOf(*value), " in part ",
                values.size());
    values.push_back(*value);
  }
}

void CheckNoExtraKeys(std::span<const TensorDict> levels, const Path* outer,
                      const char* failure) {
  Level& first = Level::Of(levels.front());
  for (const TensorDict& level : levels) {
    // With as many, an extra key means a missing one, which Pair reports.
    if (Level::Of(level).entries.size() == first.entries.size()) continue;
    for (const auto& [name, value] : Level::Of(level).entries) {
      TORCH_CHECK(first.Find(name) != nullptr, failure, ": ",
                  Path::Of(outer, name), " is missing from part 0");
    }
  }
}

}  // namespace tandem::internal
