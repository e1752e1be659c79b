#include "tandem/tensordict/core/level.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "tandem/base/text.h"
#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace internal {

std::ostream& operator<<(std::ostream& out, const Path& path) {
  return out << path.ToKey();
}

const char* KindOf(const TensorDict::Value& value) {
  if (value.tensor() != nullptr) return "a tensor";
  return value.nested() != nullptr ? "a nested container" : "a non-tensor";
}

TensorDict Level::EmptyLike(const TensorDict& model) {
  TensorDict empty(model.batch_size(), model.device());
  Of(empty).names = Of(model).names;
  return empty;
}

Level::~Level() {
  if (locked) ForEachInner([](Level& inner) { --inner.locked_holders; });
}

TensorDict::Value Level::Admit(const Path& path,
                               TensorDict::Value value) const {
  const at::Tensor* tensor = value.tensor();
  const TensorDict* nested = value.nested();
  TORCH_CHECK(tensor == nullptr || tensor->defined(), "cannot set ", path,
              ": the tensor is undefined");
  if (value.non_tensor() != nullptr && value.shape().empty()) {
    return SpreadOver(*value.non_tensor(), batch_size);
  }
  TORCH_CHECK(StartsWith(value.shape(), batch_size), "cannot set ", path,
              nested == nullptr ? ": its shape " : ": its batch size ",
              value.shape(), " does not start with the batch size ",
              at::IntArrayRef(batch_size));
  if (device && tensor != nullptr && !IsOn(tensor->device(), *device))
    return tensor->to(*device);
  if (device && nested != nullptr && nested->device() != device)
    return nested->To(*device);
  return value;
}

void Level::SetNames(std::vector<std::string> new_names) {
  TORCH_CHECK(new_names.empty() || new_names.size() == batch_size.size(),
              "there are ", new_names.size(), " names for the ",
              batch_size.size(), " batch dims");
  for (const std::string& name : new_names) {
    TORCH_CHECK(name.empty() || std::ranges::count(new_names, name) == 1,
                "two dims cannot both have the name ", Quoted(name));
  }
  if (std::ranges::all_of(new_names, &std::string::empty)) new_names.clear();
  names = std::move(new_names);
}

bool Level::Reaches(const Level& other) const {
  bool reaches = this == &other;
  ForEachInner(
      [&](const Level& inner) { reaches = reaches || inner.Reaches(other); });
  return reaches;
}

void Level::Lock() {
  if (std::exchange(locked, true)) return;
  ForEachInner([](Level& inner) {
    ++inner.locked_holders;
    inner.Lock();
  });
}

void Level::Unlock() {
  if (!std::exchange(locked, false)) return;
  ForEachInner([](Level& inner) {
    if (--inner.locked_holders == 0) inner.Unlock();
  });
}

TensorDict Restack(const TensorDict& model, std::vector<TensorDict> members,
                   int64_t dim) {
  TensorDict stack = LazyStack(std::move(members), dim);
  if (const std::vector<std::string>& old = Level::Of(model).names;
      !old.empty()) {
    std::vector<std::string> names = stack.names();
    names[dim] = old[model.stack_dim()];
    Level::Of(stack).SetNames(std::move(names));
  }
  return stack;
}

}  // namespace internal

TensorDict LazyStack(std::vector<TensorDict> members, int64_t dim) {
  TORCH_CHECK(!members.empty(), "cannot stack an empty list");
  const TensorDict& first = members.front();
  TensorDict stack(first.batch_size(), first.device());
  internal::Level& level = internal::Level::Of(stack);
  for (size_t i = 1; i < members.size(); ++i) {
    TORCH_CHECK(members[i].batch_size() == first.batch_size(),
                "cannot stack: the batch size is ", first.batch_size(),
                " in part 0, but ", members[i].batch_size(), " in part ", i);
    if (members[i].device() != first.device()) level.device.reset();
  }
  level.stack_dim = internal::WrapDim(dim, first.batch_dims() + 1);
  level.batch_size.insert(level.batch_size.begin() + level.stack_dim,
                          std::ssize(members));
  level.names = internal::Level::Of(first).names;
  if (!level.names.empty())
    level.names.emplace(level.names.begin() + level.stack_dim);
  level.members = std::move(members);
  return stack;
}

}  // namespace tandem
