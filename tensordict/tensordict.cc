#include "tandem/tensordict/tensordict.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/core/edit.h"
#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/core/overwrite.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem {
namespace {

using internal::Level;
using internal::Names;
using internal::Path;
using Value = TensorDict::Value;

bool Has(const TensorDict& data, Names names) {
  if (data.is_lazy()) {
    return std::ranges::all_of(data.members(), [&](const TensorDict& member) {
      return Has(member, names);
    });
  }
  const Value* value = Level::Of(data).Find(names.front());
  return value != nullptr &&
         (names.size() == 1 || (value->nested() != nullptr &&
                                Has(*value->nested(), names.subspan(1))));
}

// The entry where it is stored. Null if there is none, or if a lazy stack is in
// the way.
const Value* FindStored(const TensorDict& data, Names names) {
  const Value* value = Level::Of(data).Find(names.front());
  if (value == nullptr || names.size() == 1) return value;
  return value->nested() == nullptr
             ? nullptr
             : FindStored(*value->nested(), names.subspan(1));
}

// Requires Has(data, rest).
Value Gathered(const TensorDict& data, const Key& key, Names rest) {
  if (!data.is_lazy()) {
    const Value& value = *Level::Of(data).Find(rest.front());
    return rest.size() == 1 ? value
                            : Gathered(*value.nested(), key, rest.subspan(1));
  }
  std::vector<Value> parts;
  for (const TensorDict& member : data.members()) {
    parts.push_back(Gathered(member, key, rest));
    const Value& first = parts.front();
    const Value& last = parts.back();
    TORCH_CHECK(
        internal::SameKind(last, first) && last.shape() == first.shape(),
        "cannot read ", key, " from a lazy stack as a whole: it is ",
        internal::KindOf(first), " of shape ", first.shape(),
        " in member 0, but ", internal::KindOf(last), " of shape ",
        last.shape(), " in member ", parts.size() - 1);
  }
  const int64_t dim = data.stack_dim();
  if (parts.front().tensor() != nullptr)
    return at::stack(internal::Each(parts, &Value::tensor), dim);
  if (parts.front().nested() != nullptr)
    return internal::Restack(data, internal::Each(parts, &Value::nested), dim);
  return internal::Combine(
      internal::Each(parts, &Value::non_tensor),
      [dim](at::TensorList picks) { return at::stack(picks, dim); });
}

void ListKeys(const TensorDict& data, const Path* outer,
              std::vector<std::string>& keys) {
  constexpr size_t kMaxListed = 50;
  const TensorDict* model = &data;
  while (model->is_lazy()) model = &model->members().front();
  for (const auto& [name, value] : Level::Of(*model).entries) {
    const Path path = Path::Of(outer, name);
    if (keys.size() == kMaxListed) keys.emplace_back("and more");
    if (keys.size() > kMaxListed || !data.Contains(name)) continue;
    if (value.nested() == nullptr || data.is_lazy()) {
      keys.push_back(c10::str(path));
    } else {
      ListKeys(*value.nested(), &path, keys);
    }
  }
}

[[noreturn]] void RefuseMissing(const TensorDict& data, const Key& key) {
  std::vector<std::string> keys;
  ListKeys(data, nullptr, keys);
  TORCH_CHECK(false, "no entry ", key, data.is_lazy() ? " in every member" : "",
              "; there are ",
              keys.empty() ? "no tensors" : absl::StrJoin(keys, ", "));
}

template <typename T>
T GetAs(const TensorDict& data, const Key& key, const T* (Value::*as)() const,
        const char* wanted) {
  const Value* stored = FindStored(data, key.names());
  if (stored != nullptr && (stored->*as)() != nullptr) return *(stored->*as)();
  const std::optional<Value> value = data.Find(key);
  if (!value) RefuseMissing(data, key);
  const char* getter =
      value->nested() != nullptr ? "GetNested" : "GetNonTensor";
  TORCH_CHECK(((*value).*as)() != nullptr, key, " is ",
              internal::KindOf(*value), ", not ", wanted, "; use ",
              value->tensor() != nullptr ? "Get" : getter);
  return *((*value).*as)();
}

TensorDict Selected(const TensorDict& data, const std::vector<Names>& keys) {
  if (data.is_lazy()) {
    return internal::MapMembers(data, data.stack_dim(),
                                [&](const TensorDict& member, int64_t) {
                                  return Selected(member, keys);
                                });
  }
  TensorDict result = Level::EmptyLike(data);
  for (const Names key : keys) {
    const std::string& name = key.front();
    if (!Has(data, key) || Level::Of(result).Find(name) != nullptr) continue;
    Value value = *Level::Of(data).Find(name);
    if (value.nested() != nullptr) {
      std::vector<Names> inner;
      for (const Names other : keys) {
        if (other.front() == name) inner.push_back(other.subspan(1));
      }
      value = std::ranges::any_of(inner, &Names::empty)
                  ? value.nested()->ShallowCopy()
                  : Selected(*value.nested(), inner);
    }
    Level::Of(result).entries.push_back({name, std::move(value)});
  }
  return result;
}

}  // namespace

at::IntArrayRef Value::shape() const {
  if (tensor() != nullptr) return tensor()->sizes();
  return nested() != nullptr ? nested()->batch_size() : non_tensor()->shape();
}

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
std::span<const TensorDict> TensorDict::members() const {
  return level_->members;
}
bool TensorDict::locked() const { return level_->locked; }

std::vector<std::string> TensorDict::names() const {
  return level_->names.empty() ? std::vector<std::string>(batch_dims())
                               : level_->names;
}

int64_t TensorDict::Dim(std::string_view name) const {
  const auto found = std::ranges::find(level_->names, name);
  TORCH_CHECK(!name.empty() && found != level_->names.end(),
              "no batch dim has the name ", internal::Quoted(name),
              "; the names are [", absl::StrJoin(names(), ", "), "]");
  return found - level_->names.begin();
}

int64_t TensorDict::stack_dim() const {
  TORCH_CHECK(is_lazy(), "only a lazy stack has a stack dim");
  return level_->stack_dim;
}

std::vector<std::string> TensorDict::Keys() const {
  std::vector<std::string> keys;
  if (is_lazy()) {
    keys = members().front().Keys();
    std::erase_if(keys,
                  [this](const std::string& key) { return !Contains(key); });
  }
  for (const Entry& entry : level_->entries) keys.push_back(entry.name);
  return keys;
}

std::vector<TensorDict::Entry> TensorDict::Entries() const {
  if (!is_lazy()) return level_->entries;
  for (const TensorDict& member : members()) {
    for (const std::string& name : internal::KeysOfAnyMember(member)) {
      TORCH_CHECK(
          Contains(name),
          "cannot read a lazy stack as a whole: only some members have ",
          Key(name));
    }
  }
  std::vector<Entry> entries;
  for (const std::string& name : Keys())
    entries.push_back({name, Gathered(*this, name, {&name, 1})});
  return entries;
}

std::vector<TensorDict::Leaf> TensorDict::Leaves() const {
  std::vector<Leaf> leaves;
  for (const auto& [name, value] : Entries()) {
    if (value.tensor() != nullptr) leaves.emplace_back(name, *value.tensor());
    if (value.nested() == nullptr) continue;
    for (auto& [key, tensor] : value.nested()->Leaves())
      leaves.emplace_back(Key(name) / key, std::move(tensor));
  }
  return leaves;
}

bool TensorDict::Contains(const Key& key) const {
  return Has(*this, key.names());
}

std::optional<Value> TensorDict::Find(const Key& key) const {
  if (!Contains(key)) return std::nullopt;
  return Gathered(*this, key, key.names());
}

at::Tensor TensorDict::Get(const Key& key) const {
  return GetAs(*this, key, &Value::tensor, "a tensor");
}
at::Tensor TensorDict::Get(const Key& key, const at::Tensor& fallback) const {
  return Contains(key) ? Get(key) : fallback;
}
TensorDict TensorDict::GetNested(const Key& key) const {
  return GetAs(*this, key, &Value::nested, "a nested container");
}
NonTensor TensorDict::GetNonTensor(const Key& key) const {
  return GetAs(*this, key, &Value::non_tensor, "a non-tensor");
}

TensorDict& TensorDict::Set(const Key& key, const Value& value) {
  internal::Edit().Set(*this, key, value).Commit();
  return *this;
}

TensorDict& TensorDict::Update(const TensorDict& source) {
  internal::Edit().Update(*this, source).Commit();
  return *this;
}

TensorDict& TensorDict::SetInPlace(const Key& key, const Value& value) {
  return UpdateInPlace(TensorDict().Set(key, value));
}

TensorDict& TensorDict::UpdateInPlace(const TensorDict& source) {
  internal::Overwrite().Whole(*this, source).Commit();
  return *this;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes *level_.
bool TensorDict::Erase(const Key& key) {
  return internal::Edit().Erase(*this, key).Commit();
}

TensorDict& TensorDict::Lock() {
  level_->Lock();
  return *this;
}

TensorDict& TensorDict::Unlock() {
  TORCH_CHECK(level_->locked_holders == 0,
              "cannot unlock a container that is inside a locked one");
  level_->Unlock();
  return *this;
}

TensorDict TensorDict::Select(const std::vector<Key>& keys, bool strict) const {
  std::vector<Names> paths;
  paths.reserve(keys.size());
  for (const Key& key : keys) {
    if (strict && !Contains(key)) RefuseMissing(*this, key);
    paths.push_back(key.names());
  }
  return Selected(*this, paths);
}

TensorDict TensorDict::ShallowCopy() const {
  return Apply([](const at::Tensor& tensor) { return tensor; });
}

TensorDict TensorDict::Clone() const {
  const bool plain = internal::DispatchIsPlain();
  return Apply([plain](const at::Tensor& tensor) {
    if (!plain || !internal::SuitsMemcpy(tensor)) return tensor.clone();
    at::Tensor copy =
        at::detail::empty_cpu(tensor.sizes(), tensor.scalar_type());
    std::memcpy(copy.mutable_data_ptr(), tensor.const_data_ptr(),
                tensor.nbytes());
    return copy;
  });
}

TensorDict TensorDict::To(at::Device device, bool non_blocking) const {
  return internal::MapTensors(
      *this,
      [&](const at::Tensor& tensor) {
        return internal::IsOn(tensor.device(), device)
                   ? tensor
                   : tensor.to(tensor.options().device(device),
                               non_blocking && !device.is_cpu());
      },
      device);
}

TensorDict TensorDict::To(at::ScalarType dtype) const {
  return Apply([dtype](const at::Tensor& tensor) { return tensor.to(dtype); });
}

TensorDict TensorDict::Apply(LeafFunction function) const {
  return internal::MapTensors(*this, function);
}

TensorDict TensorDict::Apply(LeafFunction function,
                             at::IntArrayRef batch_size) const {
  return internal::ChangeBatch(*this, {.dims = batch_dims(),
                                       .size = batch_size,
                                       .function = function,
                                       .only_moves = false});
}

}  // namespace tandem
