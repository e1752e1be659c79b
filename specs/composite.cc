#include "tandem/specs/composite.h"

#include <ATen/ExpandUtils.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/base/text.h"
#include "tandem/specs/rearrange.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/specs/spec_parts.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using Value = Composite::Value;

// The members' entries under one key, as one.
Value Joined(const Key& key, const std::vector<Value>& parts, int64_t dim) {
  std::vector<Spec> leaves;
  std::vector<Composite> nested;
  for (const Value& part : parts) {
    TORCH_CHECK(part.index() == parts.front().index(),
                "the members of a stacked composite have different kinds of "
                "entry under ",
                key);
    if (const auto* leaf = std::get_if<Spec>(&part)) leaves.push_back(*leaf);
    if (const auto* inner = std::get_if<Composite>(&part))
      nested.push_back(*inner);
  }
  if (!nested.empty()) return Stack(nested, dim);
  if (leaves.empty()) return kNoSpec;
  try {
    return Stack(leaves, dim);
  } catch (const c10::Error& error) {
    TORCH_CHECK(false, "cannot read ", key,
                " from a stacked composite as a whole: ", error.msg());
  }
}

void Print(std::ostream& out, const Composite& composite,
           const std::string& indent) {
  out << (composite.is_stacked() ? "StackedComposite" : "Composite")
      << "(shape=" << composite.shape();
  if (composite.is_stacked()) out << ", stack_dim=" << composite.stack_dim();
  out << ", device=" << internal::DeviceName(composite.device()) << ") {";
  std::vector<Composite::Entry> shown;
  if (!composite.is_stacked()) shown = composite.Entries();
  for (const Composite& member : composite.members())
    shown.push_back({std::to_string(shown.size()), member});
  for (const auto& [name, value] : shown) {
    out << '\n' << indent << "  " << internal::Printable(name) << ": ";
    if (const auto* leaf = std::get_if<Spec>(&value)) {
      out << *leaf;
    } else if (const auto* nested = std::get_if<Composite>(&value)) {
      Print(out, *nested, indent + "  ");
    } else {
      out << "no spec";
    }
  }
  out << (shown.empty() ? "" : "\n" + indent) << '}';
}

void CheckEveryMemberHasItsKeys(const Composite& stack,
                                const Composite& member) {
  for (const Composite& inner : member.members())
    CheckEveryMemberHasItsKeys(stack, inner);
  if (member.is_stacked()) return;
  for (const auto& [name, value] : member.Entries()) {
    TORCH_CHECK(
        stack.Has(name),
        "cannot read a stacked composite as a whole: only some members have ",
        Key(name));
  }
}

}  // namespace

Composite::Composite() = default;

Composite::Composite(std::initializer_list<std::pair<Key, Value>> entries,
                     at::IntArrayRef shape, std::optional<at::Device> device)
    : shape_(shape.vec()), device_(device) {
  TORCH_CHECK(
      std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }),
      "the shape ", shape, " has a negative dim");
  for (const auto& [key, value] : entries) Set(key, value);
}

Composite internal::Stacked(std::vector<Composite> members, int64_t dim) {
  TORCH_CHECK(!members.empty(), "cannot stack an empty list");
  Composite stack({}, members.front().shape(), members.front().device());
  for (const Composite& member : members) {
    TORCH_CHECK(member.shape() == stack.shape(),
                "cannot stack composites of the shapes ", stack.shape(),
                " and ", member.shape());
    if (member.device() != members.front().device()) stack.device_.reset();
  }
  stack.stack_dim_ = internal::WrapDim(dim, std::ssize(stack.shape_) + 1);
  stack.shape_.insert(stack.shape_.begin() + stack.stack_dim_,
                      std::ssize(members));
  stack.members_ = std::move(members);
  return stack;
}

int64_t Composite::stack_dim() const {
  TORCH_CHECK(is_stacked(), "only a stacked composite has a stack dim");
  return stack_dim_;
}

std::vector<Composite::Entry> Composite::Entries() const {
  if (!is_stacked()) return entries_;
  CheckEveryMemberHasItsKeys(*this, *this);
  std::vector<Entry> entries = members_.front().Entries();
  for (Entry& entry : entries) entry.value = Require(entry.name);
  return entries;
}

std::vector<std::pair<Key, Spec>> Composite::Leaves() const {
  std::vector<std::pair<Key, Spec>> leaves;
  for (const auto& [name, value] : Entries()) {
    if (const auto* leaf = std::get_if<Spec>(&value))
      leaves.emplace_back(name, *leaf);
    if (const auto* nested = std::get_if<Composite>(&value)) {
      for (const auto& [key, leaf] : nested->Leaves())
        leaves.emplace_back(Key(name) / key, leaf);
    }
  }
  return leaves;
}

bool Composite::Has(const Key& key) const {
  if (is_stacked()) {
    return std::ranges::all_of(
        members_, [&](const Composite& member) { return member.Has(key); });
  }
  const auto found =
      std::ranges::find(entries_, key.names().front(), &Entry::name);
  if (found == entries_.end() || key.names().size() == 1)
    return found != entries_.end();
  const auto* nested = std::get_if<Composite>(&found->value);
  return nested != nullptr && nested->Has(Key(key.names().subspan(1)));
}

std::optional<Value> Composite::Find(const Key& key) const {
  return Has(key) ? std::optional(Require(key)) : std::nullopt;
}

Value Composite::Require(const Key& key) const {
  TORCH_CHECK(Has(key), "no spec ", key, " in ", *this);
  if (is_stacked()) {
    std::vector<Value> parts;
    parts.reserve(members_.size());
    for (const Composite& member : members_)
      parts.push_back(member.Require(key));
    return Joined(key, parts, stack_dim_);
  }
  const Value& value =
      std::ranges::find(entries_, key.names().front(), &Entry::name)->value;
  return key.names().size() == 1
             ? value
             : std::get<Composite>(value).Require(Key(key.names().subspan(1)));
}

Spec Composite::Get(const Key& key) const {
  const Value value = Require(key);
  TORCH_CHECK(!std::holds_alternative<std::monostate>(value), key,
              " has no spec");
  TORCH_CHECK(std::holds_alternative<Spec>(value), key,
              " is a composite, not a leaf; use GetNested");
  return std::get<Spec>(value);
}

Composite Composite::GetNested(const Key& key) const {
  const Value value = Require(key);
  TORCH_CHECK(!std::holds_alternative<std::monostate>(value), key,
              " has no spec");
  TORCH_CHECK(std::holds_alternative<Composite>(value), key,
              " is a leaf, not a composite; use Get");
  return std::get<Composite>(value);
}

Composite& Composite::Set(const Key& key, const Value& value) {
  Set(key, key.names(), value);
  return *this;
}

void Composite::Set(const Key& key, Names rest, const Value& value) {
  const auto* leaf = std::get_if<Spec>(&value);
  const auto* composite = std::get_if<Composite>(&value);
  if (leaf != nullptr || composite != nullptr) {
    const at::IntArrayRef own =
        leaf != nullptr ? internal::LeadingShape(*leaf) : composite->shape();
    TORCH_CHECK(internal::StartsWith(own, shape_), "cannot set ", key,
                ": its shape ", own, " does not start with the composite's ",
                shape());
  }
  if (is_stacked()) {
    std::vector<Composite> members = members_;
    for (int64_t i = 0; i < std::ssize(members); ++i)
      members[i].Set(key, rest, internal::SelectAlong(value, stack_dim_, i));
    members_ = std::move(members);
    return;
  }

  const auto found = std::ranges::find(entries_, rest.front(), &Entry::name);
  Value entry = value;
  if (rest.size() > 1) {
    const bool fresh = found == entries_.end() ||
                       std::holds_alternative<std::monostate>(found->value);
    entry = fresh ? Composite({}, shape_, device_) : found->value;
    auto* nested = std::get_if<Composite>(&entry);
    TORCH_CHECK(nested != nullptr, "cannot set ", key, ": ", Key(rest.front()),
                " is a leaf");
    nested->Set(key, rest.subspan(1), value);
  } else if (device_ && leaf != nullptr) {
    entry = leaf->To(*device_);
  } else if (device_ && composite != nullptr) {
    entry = composite->To(*device_);
  }
  if (found == entries_.end()) {
    entries_.push_back({rest.front(), std::move(entry)});
  } else {
    found->value = std::move(entry);
  }
}

Composite& Composite::Update(const Composite& source) {
  Composite merged = *this;
  for (const auto& [name, value] : source.Entries()) {
    const auto* inner = std::get_if<Composite>(&value);
    std::optional<Value> own = inner == nullptr ? std::nullopt : Find(name);
    auto* nested = own ? std::get_if<Composite>(&*own) : nullptr;
    merged.Set(name, nested == nullptr ? value : nested->Update(*inner));
  }
  return *this = std::move(merged);
}

bool Composite::Erase(const Key& key) {
  bool erased = false;
  for (Composite& member : members_) erased = member.Erase(key) || erased;
  const auto found =
      std::ranges::find(entries_, key.names().front(), &Entry::name);
  if (found == entries_.end()) return erased;
  if (key.names().size() == 1) {
    entries_.erase(found);
    return true;
  }
  auto* nested = std::get_if<Composite>(&found->value);
  return nested != nullptr && nested->Erase(Key(key.names().subspan(1)));
}

void Composite::Change(c10::function_ref<Spec(const Spec&)> function,
                       std::optional<at::Device> device) {
  if (device) device_ = device;
  for (Composite& member : members_) member.Change(function, device);
  for (Entry& entry : entries_) {
    if (auto* leaf = std::get_if<Spec>(&entry.value)) *leaf = function(*leaf);
    if (auto* nested = std::get_if<Composite>(&entry.value))
      nested->Change(function, device);
  }
}

Composite Composite::To(at::Device device) const {
  Composite moved = *this;
  moved.Change([&](const Spec& leaf) { return leaf.To(device); }, device);
  return moved;
}

Composite Composite::To(at::ScalarType dtype) const {
  Composite cast = *this;
  cast.Change([&](const Spec& leaf) { return leaf.To(dtype); }, std::nullopt);
  return cast;
}

Composite Composite::Expand(at::IntArrayRef shape) const {
  TORCH_CHECK(at::is_expandable_to(shape_, shape), "cannot expand the shape ",
              this->shape(), " to ", shape);
  return internal::Rearranged(
      *this, std::ssize(shape_), shape, [&](const at::Tensor& tensor) {
        return tensor.expand(
            internal::ReplacePrefix(tensor.sizes(), shape_.size(), shape));
      });
}

Composite& Composite::ClearDevice() {
  device_.reset();
  for (Composite& member : members_) member.ClearDevice();
  for (Entry& entry : entries_) {
    if (auto* nested = std::get_if<Composite>(&entry.value))
      nested->ClearDevice();
  }
  return *this;
}

bool operator==(const Composite& a, const Composite& b) {
  return a.shape_ == b.shape_ && a.device_ == b.device_ &&
         a.stack_dim_ == b.stack_dim_ && a.members_ == b.members_ &&
         a.entries_.size() == b.entries_.size() &&
         std::ranges::all_of(a.entries_, [&](const Composite::Entry& entry) {
           const auto other = std::ranges::find(b.entries_, entry.name,
                                                &Composite::Entry::name);
           return other != b.entries_.end() && other->value == entry.value;
         });
}

std::ostream& operator<<(std::ostream& out, const Composite& spec) {
  Print(out, spec, "");
  return out;
}

}  // namespace tandem
