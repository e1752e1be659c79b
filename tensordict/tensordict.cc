#include "tandem/tensordict/tensordict.h"

#include <algorithm>
#include <ostream>

#include "absl/strings/str_join.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/layout.h"

namespace tandem {
namespace {

using internal::IsOn;
using internal::StartsWith;
using Names = std::span<const std::string>;

// A key that is put together only if a message needs it.
struct Path {
  const Path* outer;
  Names names;
};

std::string Joined(const Path& path) {
  return (path.outer == nullptr ? "" : Joined(*path.outer) + "/") +
         absl::StrJoin(path.names, "/");
}

std::ostream& operator<<(std::ostream& out, const Path& path) {
  return out << internal::Quoted(Joined(path));
}

at::Tensor MovedTo(const at::Tensor& tensor, at::Device device) {
  return IsOn(tensor.device(), device) ? tensor : tensor.to(device);
}

std::string ListKeys(const TensorDict& data) {
  std::vector<std::string> keys;
  for (const auto& [key, tensor] : data.Leaves())
    keys.push_back(internal::Quoted(key.ToString()));
  return keys.empty() ? "there are no tensors"
                      : "there are " + absl::StrJoin(keys, ", ");
}

const TensorDict::Value& Require(const TensorDict& data, const Key& key) {
  const TensorDict::Value* value = data.Find(key);
  TORCH_CHECK(value != nullptr, "no entry ", key, "; ", ListKeys(data));
  return *value;
}

void Print(std::ostream& out, const TensorDict& data,
           const std::string& indent) {
  out << "TensorDict(batch_size=" << data.batch_size()
      << ", device=" << internal::DeviceName(data.device()) << ") {";
  for (const auto& [name, value] : data.entries()) {
    out << '\n' << indent << "  " << internal::Printable(name) << ": ";
    if (const at::Tensor* tensor = value.tensor()) {
      out << internal::DtypeName(tensor->scalar_type()) << ' '
          << tensor->sizes() << " on " << tensor->device();
    } else {
      Print(out, *value.nested(), indent + "  ");
    }
  }
  out << (data.entries().empty() ? "" : "\n" + indent) << '}';
}

}  // namespace

struct TensorDict::Level {
  // A checked change that can no longer fail.
  struct Write {
    Level* level;
    std::string name;
    Value value;
  };

  // Levels are small, so a scan beats hashing the name.
  Value* Find(std::string_view name) {
    const auto found = std::ranges::find(entries, name, &Entry::name);
    return found == entries.end() ? nullptr : &found->value;
  }

  // The level that holds the last of `names`, or null.
  Level* Holder(Names names) {
    if (names.size() == 1) return this;
    const Value* inner = Find(names.front());
    if (inner == nullptr || inner->nested() == nullptr) return nullptr;
    return inner->nested()->level_->Holder(names.subspan(1));
  }

  void Put(const std::string& name, Value value) {
    if (Value* earlier = Find(name)) {
      *earlier = std::move(value);
    } else {
      entries.push_back({name, std::move(value)});
    }
  }

  bool Reaches(const Level* other) const {
    return this == other ||
           std::ranges::any_of(entries, [&](const Entry& entry) {
             return entry.value.nested() != nullptr &&
                    entry.value.nested()->level_->Reaches(other);
           });
  }

  // Checks that `value` may be an entry here, and returns it on this level's
  // device.
  Value Admit(const Path& path, const Value& value) const {
    if (const at::Tensor* tensor = value.tensor()) {
      TORCH_CHECK(tensor->defined(), "cannot set ", path,
                  ": the tensor is undefined");
      TORCH_CHECK(StartsWith(tensor->sizes(), batch_size), "cannot set ", path,
                  ": its shape ", tensor->sizes(),
                  " does not start with the batch size ",
                  at::IntArrayRef(batch_size));
      return device ? MovedTo(*tensor, *device) : *tensor;
    }
    const TensorDict& nested = *value.nested();
    TORCH_CHECK(!nested.level_->Reaches(this), "cannot set ", path,
                ": a container cannot contain itself");
    TORCH_CHECK(StartsWith(nested.batch_size(), batch_size), "cannot set ",
                path, ": its batch size ", nested.batch_size(),
                " does not start with the batch size ",
                at::IntArrayRef(batch_size));
    return device && nested.device() != device ? nested.To(*device) : nested;
  }

  // Sets the part of `key` from name `depth` on. New levels are attached once
  // they are complete.
  void Set(Names key, size_t depth, const Value& value) {
    const Path path{.outer = nullptr, .names = key};
    const std::string& name = key[depth];
    if (depth + 1 == key.size()) {
      Put(name, Admit(path, value));
    } else if (const Value* inner = Find(name)) {
      TORCH_CHECK(inner->nested() != nullptr, "cannot set ", path, ": ",
                  Key(name), " is a tensor");
      inner->nested()->level_->Set(key, depth + 1, value);
    } else {
      const TensorDict fresh(batch_size, device);
      fresh.level_->Set(key, depth + 1, value);
      Put(name, Admit(path, fresh));
    }
  }

  void PlanUpdate(const Path* outer, const Level& source,
                  std::vector<Write>& writes) {
    for (const auto& [name, value] : source.entries) {
      const Path path{.outer = outer, .names = {&name, 1}};
      const Value* own = Find(name);
      if (value.nested() == nullptr) {
        writes.push_back({this, name, Admit(path, value)});
      } else if (own == nullptr || own->nested() == nullptr) {
        writes.push_back(
            {this, name, Admit(path, value.nested()->ShallowCopy())});
      } else {
        own->nested()->level_->PlanUpdate(&path, *value.nested()->level_,
                                          writes);
      }
    }
  }

  // The first `dims` batch dims become `prefix`; with `new_device`, every level
  // gets that device.
  TensorDict Map(const Path* outer, LeafFunction function, size_t dims,
                 at::IntArrayRef prefix,
                 std::optional<at::Device> new_device) const {
    TensorDict result(internal::ReplacePrefix(batch_size, dims, prefix),
                      new_device ? new_device : device);
    Level& out = *result.level_;
    out.entries.reserve(entries.size());
    for (const auto& [name, value] : entries) {
      const Path path{.outer = outer, .names = {&name, 1}};
      if (const at::Tensor* tensor = value.tensor()) {
        out.entries.push_back({name, out.Admit(path, function(*tensor))});
      } else {
        out.entries.push_back(
            {name, value.nested()->level_->Map(&path, function, dims, prefix,
                                               new_device)});
      }
    }
    return result;
  }

  c10::DimVector batch_size;
  std::optional<at::Device> device;
  std::vector<Entry> entries;
};

TensorDict::TensorDict() : level_(std::make_shared<Level>()) {}

TensorDict::TensorDict(at::IntArrayRef batch_size,
                       std::optional<at::Device> device)
    : TensorDict() {
  TORCH_CHECK(
      std::ranges::all_of(batch_size, [](int64_t size) { return size >= 0; }),
      "the batch size ", batch_size, " has a negative dim");
  level_->batch_size.assign(batch_size.begin(), batch_size.end());
  level_->device = device;
}

TensorDict::TensorDict(std::initializer_list<std::pair<Key, Value>> entries,
                       at::IntArrayRef batch_size,
                       std::optional<at::Device> device)
    : TensorDict(batch_size, device) {
  for (const auto& [key, value] : entries) Set(key, value);
}

at::IntArrayRef TensorDict::batch_size() const { return level_->batch_size; }

std::optional<at::Device> TensorDict::device() const { return level_->device; }

std::span<const TensorDict::Entry> TensorDict::entries() const {
  return level_->entries;
}

std::vector<TensorDict::Leaf> TensorDict::Leaves() const {
  std::vector<Leaf> leaves;
  for (const auto& [name, value] : entries()) {
    if (const at::Tensor* tensor = value.tensor()) {
      leaves.emplace_back(name, *tensor);
      continue;
    }
    for (auto& [key, tensor] : value.nested()->Leaves()) {
      leaves.emplace_back(Key(name) / key, std::move(tensor));
    }
  }
  return leaves;
}

const TensorDict::Value* TensorDict::Find(const Key& key) const {
  Level* holder = level_->Holder(key.names());
  return holder == nullptr ? nullptr : holder->Find(key.names().back());
}

at::Tensor TensorDict::Get(const Key& key) const {
  const at::Tensor* tensor = Require(*this, key).tensor();
  TORCH_CHECK(tensor != nullptr, key,
              " is a nested container, not a tensor; use GetNested");
  return *tensor;
}

TensorDict TensorDict::GetNested(const Key& key) const {
  const TensorDict* nested = Require(*this, key).nested();
  TORCH_CHECK(nested != nullptr, key,
              " is a tensor, not a nested container; use Get");
  return *nested;
}

TensorDict& TensorDict::Set(const Key& key, const Value& value) {
  level_->Set(key.names(), 0, value);
  return *this;
}

TensorDict& TensorDict::Update(const TensorDict& source) {
  std::vector<Level::Write> writes;
  level_->PlanUpdate(nullptr, *source.level_, writes);
  for (Level::Write& write : writes)
    write.level->Put(write.name, std::move(write.value));
  return *this;
}

TensorDict& TensorDict::UpdateInPlace(const TensorDict& source) {
  std::vector<std::pair<at::Tensor, at::Tensor>> copies;
  for (auto& [key, from] : source.Leaves()) {
    at::Tensor to = Get(key);
    TORCH_CHECK(to.sizes() == from.sizes(), "cannot copy into ", key,
                ": its shape is ", to.sizes(), ", but the source's is ",
                from.sizes());
    if (!to.is_same(from)) copies.emplace_back(std::move(to), std::move(from));
  }
  for (const auto& [to, from] : copies) to.copy_(from);
  return *this;
}

bool TensorDict::Erase(const Key& key) {
  Level* holder = level_->Holder(key.names());
  return holder != nullptr &&
         std::erase_if(holder->entries, [&](const Entry& entry) {
           return entry.name == key.names().back();
         }) > 0;
}

TensorDict TensorDict::Select(const std::vector<Key>& keys) const {
  TensorDict result(batch_size(), device());
  for (const Key& key : keys) {
    const Value& value = Require(*this, key);
    Level* from = level_.get();
    Level* to = result.level_.get();
    for (const std::string& name : key.names().first(key.names().size() - 1)) {
      from = from->Find(name)->nested()->level_.get();
      if (to->Find(name) == nullptr)
        to->Put(name, TensorDict(from->batch_size, from->device));
      to = to->Find(name)->nested()->level_.get();
    }
    to->Put(key.names().back(),
            value.nested() == nullptr ? value : value.nested()->ShallowCopy());
  }
  return result;
}

TensorDict TensorDict::ShallowCopy() const {
  return Apply([](const at::Tensor& tensor) { return tensor; });
}

TensorDict TensorDict::Clone() const {
  return Apply([](const at::Tensor& tensor) { return tensor.clone(); });
}

TensorDict TensorDict::To(at::Device device) const {
  return level_->Map(
      nullptr, [](const at::Tensor& tensor) { return tensor; }, 0, {}, device);
}

TensorDict TensorDict::Apply(LeafFunction function) const {
  return level_->Map(nullptr, function, 0, {}, std::nullopt);
}

TensorDict TensorDict::Apply(LeafFunction function,
                             at::IntArrayRef batch_size) const {
  return level_->Map(nullptr, function, level_->batch_size.size(), batch_size,
                     std::nullopt);
}

std::ostream& operator<<(std::ostream& out, const TensorDict& data) {
  Print(out, data, "");
  return out;
}

}  // namespace tandem
