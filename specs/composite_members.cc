// The methods of Composite that make, test and correct data.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/specs/composite.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

template <typename Make>
TensorDict Build(const Composite& composite, at::IntArrayRef batch, Make make) {
  if (composite.is_stacked()) {
    std::vector<TensorDict> members;
    for (const Composite& member : composite.members())
      members.push_back(Build(member, batch, make));
    return LazyStack(std::move(members),
                     std::ssize(batch) + composite.stack_dim());
  }
  TensorDict data(internal::ReplacePrefix(composite.shape(), 0, batch),
                  composite.device());
  for (const auto& [name, value] : composite.Entries()) {
    if (const auto* leaf = std::get_if<Spec>(&value))
      data.Set(name, make(*leaf));
    if (const auto* nested = std::get_if<Composite>(&value))
      data.Set(name, Build(*nested, batch, make));
  }
  return data;
}

// The batch dim of `data` along which the composite's members lie, if its batch
// size ends with the composite's shape.
std::optional<int64_t> StackDimIn(const TensorDict& data,
                                  const Composite& stack) {
  const int64_t extra = data.batch_dims() - std::ssize(stack.shape());
  if (extra < 0 || data.batch_size().slice(extra) != stack.shape())
    return std::nullopt;
  return extra + stack.stack_dim();
}

bool HasNoLeaves(const Composite& composite) {
  if (composite.is_stacked())
    return std::ranges::all_of(composite.members(), HasNoLeaves);
  return std::ranges::all_of(
      composite.Entries(), [](const Composite::Entry& entry) {
        const auto* nested = std::get_if<Composite>(&entry.value);
        return nested != nullptr
                   ? HasNoLeaves(*nested)
                   : std::holds_alternative<std::monostate>(entry.value);
      });
}

// Nothing also if a lazy stack's members disagree on it.
std::optional<TensorDict::Value> FindWhole(const TensorDict& data,
                                           const Key& key) {
  try {
    return data.Find(key);
  } catch (const c10::Error&) {
    return std::nullopt;
  }
}

}  // namespace

TensorDict Composite::Rand(Rng& rng, at::IntArrayRef batch) const {
  return Build(*this, batch,
               [&](const Spec& leaf) { return leaf.Rand(rng, batch); });
}

TensorDict Composite::Zero(at::IntArrayRef batch) const {
  return Build(*this, batch,
               [&](const Spec& leaf) { return leaf.Zero(batch); });
}

bool Composite::Contains(const TensorDict& data) const {
  if (is_stacked()) {
    const std::optional<int64_t> dim = StackDimIn(data, *this);
    for (int64_t i = 0; i < std::ssize(members_); ++i) {
      if (!dim || !members_[i].Contains(internal::SelectAlong(data, *dim, i)))
        return false;
    }
    return true;
  }
  return std::ranges::all_of(entries_, [&](const Entry& entry) {
    const auto* nested = std::get_if<Composite>(&entry.value);
    if (std::holds_alternative<std::monostate>(entry.value) ||
        (nested != nullptr && HasNoLeaves(*nested))) {
      return true;
    }
    const std::optional<TensorDict::Value> value = FindWhole(data, entry.name);
    if (!value) return false;
    if (nested != nullptr)
      return value->nested() != nullptr && nested->Contains(*value->nested());
    return value->tensor() != nullptr &&
           std::get<Spec>(entry.value).Contains(*value->tensor());
  });
}

TensorDict Composite::Project(const TensorDict& data) const {
  if (is_stacked()) {
    const std::optional<int64_t> dim = StackDimIn(data, *this);
    TORCH_CHECK(dim, "cannot project the batch size ", data.batch_size(),
                " into a stacked composite of shape ", shape());
    std::vector<TensorDict> members;
    members.reserve(members_.size());
    for (const Composite& member : members_) {
      members.push_back(member.Project(
          internal::SelectAlong(data, *dim, std::ssize(members))));
    }
    return LazyStack(std::move(members), *dim);
  }
  TensorDict result = device_ ? data.To(*device_) : data.ShallowCopy();
  for (const auto& [name, value] : entries_) {
    if (const auto* leaf = std::get_if<Spec>(&value))
      result.Set(name, leaf->Project(data.Get(name)));
    const auto* nested = std::get_if<Composite>(&value);
    if (nested != nullptr && !HasNoLeaves(*nested))
      result.Set(name, nested->Project(data.GetNested(name)));
  }
  return result;
}

}  // namespace tandem
