#include "tandem/specs/composite.h"

#include <ATen/ExpandUtils.h>

#include <algorithm>
#include <ostream>

#include "tandem/base/text.h"
#include "tandem/tensordict/layout.h"

namespace tandem {
namespace {

using Value = Composite::Value;

at::IntArrayRef ShapeOf(const Value& value) {
  return std::visit([](const auto& spec) { return spec.shape(); }, value);
}

Value MovedTo(const Value& value, at::Device device) {
  return std::visit([&](const auto& spec) -> Value { return spec.To(device); },
                    value);
}

// `make` turns a leaf into a tensor, and a composite into a container.
template <typename Make>
TensorDict Build(const Composite& composite, Make make) {
  TensorDict data(composite.shape(), composite.device());
  for (const auto& [name, value] : composite.entries()) {
    data.Set(name, std::visit([&](const auto& spec)
                                  -> TensorDict::Value { return make(spec); },
                              value));
  }
  return data;
}

void Print(std::ostream& out, const Composite& composite,
           const std::string& indent) {
  out << "Composite(shape=" << composite.shape()
      << ", device=" << internal::DeviceName(composite.device()) << ") {";
  for (const auto& [name, value] : composite.entries()) {
    out << '\n' << indent << "  " << internal::Printable(name) << ": ";
    if (const auto* leaf = std::get_if<Spec>(&value)) {
      out << *leaf;
    } else {
      Print(out, std::get<Composite>(value), indent + "  ");
    }
  }
  out << (composite.entries().empty() ? "" : "\n" + indent) << '}';
}

}  // namespace

Composite::Composite() = default;

Composite::Composite(std::initializer_list<std::pair<Key, Value>> entries,
                     at::IntArrayRef shape, std::optional<at::Device> device)
    : shape_(shape.vec()), device_(device) {
  for (const auto& [key, value] : entries) Set(key, value);
}

std::span<const Composite::Entry> Composite::entries() const {
  return entries_;
}

std::vector<std::pair<Key, Spec>> Composite::Leaves() const {
  std::vector<std::pair<Key, Spec>> leaves;
  for (const auto& [name, value] : entries_) {
    if (const auto* leaf = std::get_if<Spec>(&value)) {
      leaves.emplace_back(name, *leaf);
      continue;
    }
    for (const auto& [key, leaf] : std::get<Composite>(value).Leaves())
      leaves.emplace_back(Key(name) / key, leaf);
  }
  return leaves;
}

bool Composite::Has(const Key& key) const {
  return Find(key.names()) != nullptr;
}

Spec Composite::Get(const Key& key) const {
  const auto* leaf = std::get_if<Spec>(&Require(key));
  TORCH_CHECK(leaf != nullptr, key,
              " is a composite, not a leaf; use GetNested");
  return *leaf;
}

Composite Composite::GetNested(const Key& key) const {
  const auto* nested = std::get_if<Composite>(&Require(key));
  TORCH_CHECK(nested != nullptr, key, " is a leaf, not a composite; use Get");
  return *nested;
}

Composite& Composite::Set(const Key& key, const Value& value) {
  Set(key, key.names(), value);
  return *this;
}

bool Composite::Erase(const Key& key) { return Erase(key.names()); }

TensorDict Composite::Rand(Rng& rng) const {
  return Build(*this, [&](const auto& spec) { return spec.Rand(rng); });
}

TensorDict Composite::Zero() const {
  return Build(*this, [](const auto& spec) { return spec.Zero(); });
}

bool Composite::Contains(const TensorDict& data) const {
  return std::ranges::all_of(Leaves(), [&](const std::pair<Key, Spec>& leaf) {
    const TensorDict::Value* value = data.Find(leaf.first);
    return value != nullptr && value->tensor() != nullptr &&
           leaf.second.Contains(*value->tensor());
  });
}

TensorDict Composite::Project(const TensorDict& data) const {
  TensorDict result = device_ ? data.To(*device_) : data.ShallowCopy();
  for (const auto& [key, spec] : Leaves())
    result.Set(key, spec.Project(data.Get(key)));
  return result;
}

Composite Composite::To(at::Device device) const {
  Composite moved = *this;
  moved.device_ = device;
  for (Entry& entry : moved.entries_)
    entry.value = MovedTo(entry.value, device);
  return moved;
}

Composite Composite::Expand(at::IntArrayRef shape) const {
  TORCH_CHECK(at::is_expandable_to(shape_, shape), "cannot expand the shape ",
              this->shape(), " to ", shape);
  Composite expanded = *this;
  expanded.shape_ = shape.vec();
  for (Entry& entry : expanded.entries_) {
    const c10::DimVector inner =
        internal::ReplacePrefix(ShapeOf(entry.value), shape_.size(), shape);
    entry.value = std::visit(
        [&](const auto& spec) -> Value { return spec.Expand(inner); },
        entry.value);
  }
  return expanded;
}

Composite& Composite::ClearDevice() {
  device_.reset();
  for (Entry& entry : entries_) {
    if (auto* nested = std::get_if<Composite>(&entry.value))
      nested->ClearDevice();
  }
  return *this;
}

const Value* Composite::Find(Names names) const {
  const auto found = std::ranges::find(entries_, names.front(), &Entry::name);
  if (found == entries_.end()) return nullptr;
  if (names.size() == 1) return &found->value;
  const auto* nested = std::get_if<Composite>(&found->value);
  return nested == nullptr ? nullptr : nested->Find(names.subspan(1));
}

const Value& Composite::Require(const Key& key) const {
  const Value* value = Find(key.names());
  TORCH_CHECK(value != nullptr, "no spec ", key, " in ", *this);
  return *value;
}

void Composite::Set(const Key& key, Names rest, const Value& value) {
  const auto found = std::ranges::find(entries_, rest.front(), &Entry::name);
  Value entry = value;
  if (rest.size() > 1) {
    entry =
        found == entries_.end() ? Composite({}, shape_, device_) : found->value;
    auto* nested = std::get_if<Composite>(&entry);
    TORCH_CHECK(nested != nullptr, "cannot set ", key, ": ", Key(rest.front()),
                " is a leaf");
    nested->Set(key, rest.subspan(1), value);
  }
  TORCH_CHECK(internal::StartsWith(ShapeOf(entry), shape_), "cannot set ", key,
              ": its shape ", ShapeOf(entry),
              " does not start with the composite's ", shape());
  if (device_) entry = MovedTo(entry, *device_);
  if (found == entries_.end()) {
    entries_.push_back({rest.front(), std::move(entry)});
  } else {
    found->value = std::move(entry);
  }
}

bool Composite::Erase(Names names) {
  const auto found = std::ranges::find(entries_, names.front(), &Entry::name);
  if (found == entries_.end()) return false;
  if (names.size() == 1) {
    entries_.erase(found);
    return true;
  }
  auto* nested = std::get_if<Composite>(&found->value);
  return nested != nullptr && nested->Erase(names.subspan(1));
}

bool operator==(const Composite& a, const Composite& b) {
  return a.shape_ == b.shape_ && a.device_ == b.device_ &&
         a.entries_.size() == b.entries_.size() &&
         std::ranges::all_of(a.entries_, [&](const Composite::Entry& entry) {
           const Value* other = b.Find({&entry.name, 1});
           return other != nullptr && *other == entry.value;
         });
}

std::ostream& operator<<(std::ostream& out, const Composite& spec) {
  Print(out, spec, "");
  return out;
}

}  // namespace tandem
