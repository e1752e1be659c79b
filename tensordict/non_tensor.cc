#include "tandem/tensordict/non_tensor.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tandem/base/text.h"
#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/encoding/json.h"

namespace tandem {
namespace {

using internal::Json;
using internal::NonTensorAccess;

// Leaves room for the levels and dims around it in a file.
constexpr int kMaxDepth = 32;

NonTensor Single(const std::string& json) {
  return NonTensorAccess::FromCode(
      {.texts = std::make_shared<std::vector<std::string>>(1, json),
       .picks = at::zeros({}, at::kLong)});
}

// Gives each distinct text a number.
class Table {
 public:
  int64_t Add(const std::string& text) {
    const auto [found, fresh] = numbers_.emplace(text, texts_.size());
    if (fresh) texts_.push_back(text);
    return found->second;
  }

  // The picks into this table.
  at::Tensor Add(const std::vector<std::string>& texts,
                 const at::Tensor& picks) {
    std::vector<int64_t> numbers;
    numbers.reserve(texts.size());
    for (const std::string& text : texts) numbers.push_back(Add(text));
    if (numbers.size() == 1)
      return at::full({}, numbers[0], at::kLong).expand(picks.sizes());
    return at::tensor(numbers).take(picks);
  }

  at::Tensor Add(const NonTensor& values) {
    const auto& [texts, picks] = NonTensorAccess::CodeOf(values);
    return Add(*texts, picks);
  }

  // Keeps only the texts that are picked, or overwritten ones would pile up.
  NonTensor Finish(const at::Tensor& picks) && {
    if (texts_.empty()) texts_.emplace_back("null");
    if (texts_.size() == 1 || picks.numel() == 0) {
      return NonTensorAccess::FromCode(
          {std::make_shared<std::vector<std::string>>(1, texts_[0]),
           at::zeros({}, at::kLong).expand(picks.sizes())});
    }
    const at::Tensor renumbered = picks.clone(at::MemoryFormat::Contiguous);
    auto kept = std::make_shared<std::vector<std::string>>();
    std::vector<int64_t> numbers(texts_.size(), -1);
    for (int64_t& pick :
         std::span(renumbered.data_ptr<int64_t>(), renumbered.numel())) {
      if (numbers[pick] < 0) {
        numbers[pick] = std::ssize(*kept);
        kept->push_back(std::move(texts_[pick]));
      }
      pick = numbers[pick];
    }
    return NonTensorAccess::FromCode({std::move(kept), renumbered});
  }

 private:
  std::unordered_map<std::string, int64_t> numbers_;
  std::vector<std::string> texts_;
};

int64_t FirstPick(const NonTensorAccess::Coded& coded) {
  return coded.picks.numel() == 0 ? 0 : *coded.picks.const_data_ptr<int64_t>();
}

template <typename T>
T Typed(const std::string& text, bool (Json::*is)() const noexcept,
        const char* type) {
  const Json value = Json::parse(text);
  TORCH_CHECK((value.*is)(), "the value ", internal::Quoted(text), " is no ",
              type);
  return value.get<T>();
}

std::string Canonical(std::string_view json) {
  return internal::ParseJson(json, nullptr, kMaxDepth).dump();
}

std::string StringAsJson(std::string_view text) {
  internal::CheckUtf8(text);
  return Json(text).dump();
}

}  // namespace

NonTensor::NonTensor(std::string_view text)
    : NonTensor(Single(StringAsJson(text))) {}

NonTensor NonTensor::Of(bool value) { return Single(Json(value).dump()); }
NonTensor NonTensor::Of(int64_t value) { return Single(Json(value).dump()); }
NonTensor NonTensor::Of(uint64_t value) { return Single(Json(value).dump()); }

NonTensor NonTensor::Of(double value) {
  TORCH_CHECK(std::isfinite(value), "a non-tensor number must be finite, not ",
              value, "; use a tensor for it");
  return Single(Json(value).dump());
}

NonTensor NonTensor::FromJson(std::string_view json) {
  return Single(Canonical(json));
}

NonTensor NonTensor::FromItems(const std::vector<NonTensor>& items,
                               at::IntArrayRef shape) {
  TORCH_CHECK(c10::multiply_integers(shape) == std::ssize(items), items.size(),
              " items do not fill the shape ", shape);
  Table table;
  const at::Tensor picks = at::empty(shape, at::kLong);
  std::ranges::transform(
      items, picks.data_ptr<int64_t>(),
      [&](const NonTensor& item) { return table.Add(item.AsJson()); });
  return std::move(table).Finish(picks);
}

std::vector<NonTensor> NonTensor::Items() const {
  std::vector<NonTensor> distinct;
  distinct.reserve(coded_.texts->size());
  for (const std::string& text : *coded_.texts)
    distinct.push_back(Single(text));
  const at::Tensor picks = coded_.picks.contiguous();
  std::vector<NonTensor> items;
  items.reserve(picks.numel());
  for (const int64_t pick :
       std::span(picks.const_data_ptr<int64_t>(), picks.numel())) {
    items.push_back(distinct[pick]);
  }
  return items;
}

bool NonTensor::IsUniform() const {
  return coded_.texts->size() == 1 ||
         coded_.picks.eq(FirstPick(coded_)).all().item<bool>();
}

const std::string& NonTensor::AsJson() const {
  TORCH_CHECK(IsUniform(), "the values differ within the batch ", shape(),
              "; index the container first, or use Items");
  return (*coded_.texts)[FirstPick(coded_)];
}

std::string NonTensor::AsString() const {
  return Typed<std::string>(AsJson(), &Json::is_string, "string");
}
int64_t NonTensor::AsInteger() const {
  return internal::AsInteger(Json::parse(AsJson()), "the value");
}
double NonTensor::AsNumber() const {
  return Typed<double>(AsJson(), &Json::is_number, "number");
}
bool NonTensor::AsBool() const {
  return Typed<bool>(AsJson(), &Json::is_boolean, "bool");
}

bool operator==(const NonTensor& a, const NonTensor& b) {
  if (a.shape() != b.shape()) return false;
  if (a.coded_.picks.numel() == 0) return true;
  if (a.IsUniform() && b.IsUniform()) return a.AsJson() == b.AsJson();
  return internal::EqualElements(a, b).all().item<bool>();
}

std::ostream& operator<<(std::ostream& out, const NonTensor& values) {
  constexpr size_t kMaxShown = 60;
  out << "NonTensor " << values.shape() << ' ';
  if (!values.IsUniform()) return out << "of differing values";
  const std::string_view json = values.AsJson();
  return out << internal::Printable(json.substr(0, kMaxShown))
             << (json.size() > kMaxShown ? "..." : "");
}

NonTensor internal::Combine(
    std::span<const NonTensor> parts,
    const std::function<at::Tensor(at::TensorList)>& function) {
  Table table;
  std::vector<at::Tensor> picks;
  picks.reserve(parts.size());
  for (const NonTensor& part : parts) picks.push_back(table.Add(part));
  return std::move(table).Finish(function(picks));
}

NonTensor internal::Rearranged(
    const NonTensor& values, at::IntArrayRef shape,
    const std::function<at::Tensor(const at::Tensor&)>& function) {
  const auto& [texts, picks] = NonTensorAccess::CodeOf(values);
  return NonTensorAccess::FromCode(
      {texts, texts->size() == 1 ? at::zeros({}, at::kLong).expand(shape)
                                 : function(picks)});
}

NonTensor internal::SpreadOver(const NonTensor& values, at::IntArrayRef shape) {
  c10::DimVector padded(values.shape());
  padded.resize(shape.size(), 1);
  const auto& [texts, picks] = NonTensorAccess::CodeOf(values);
  return NonTensorAccess::FromCode({texts, picks.view(padded).expand(shape)});
}

at::Tensor internal::EqualElements(const NonTensor& a, const NonTensor& b) {
  Table table;
  const at::Tensor picks = table.Add(a);
  return picks.eq(table.Add(b));
}

NonTensor internal::FromTexts(const std::vector<std::string>& texts,
                              const at::Tensor& picks) {
  const bool valid =
      texts.size() == 1 ||
      (!texts.empty() &&
       picks.ge(0).logical_and(picks.lt(std::ssize(texts))).all().item<bool>());
  TORCH_CHECK(valid, "a non-tensor entry picks a value that it does not have");
  std::vector<std::string> canonical;
  canonical.reserve(texts.size());
  for (const std::string& text : texts) canonical.push_back(Canonical(text));
  Table table;
  const at::Tensor numbers = table.Add(canonical, picks);
  return std::move(table).Finish(numbers);
}

}  // namespace tandem
