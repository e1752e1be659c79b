#include "tandem/specs/spec_json.h"

#include <ATen/ExpandUtils.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/specs/bounds.h"
#include "tandem/specs/spec_parts.h"
#include "tandem/tensordict/encoding/json.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using internal::AsShape;
using internal::Field;
using internal::Json;
using internal::OptionalField;
using internal::Quoted;
using internal::SpecAccess;
using internal::StringField;
using Kind = Spec::Kind;
using Type = Json::value_t;

constexpr int64_t kVersion = 1;

Json Written(const at::Tensor& tensor) {
  const at::Tensor compact = internal::Compact(tensor);
  const at::Tensor flat =
      compact.to(compact.is_floating_point() ? at::kDouble : at::kLong)
          .contiguous();
  Json values = Json::array();
  for (int64_t i = 0; i < flat.numel(); ++i) {
    if (!flat.is_floating_point()) {
      values.push_back(flat.const_data_ptr<int64_t>()[i]);
    } else if (const double value = flat.const_data_ptr<double>()[i];
               std::isinf(value)) {
      values.push_back(value > 0 ? "inf" : "-inf");
    } else {
      values.push_back(value);
    }
  }
  if (values.size() == 1) return values[0];
  return {{"shape", compact.sizes().vec()}, {"values", values}};
}

Json Written(const Spec& spec) {
  const internal::SpecParts& parts = SpecAccess::PartsOf(spec);
  Json json = {
      {"type", internal::kSpecKindNames.at(static_cast<size_t>(spec.kind()))},
      {"shape", spec.shape().vec()},
      {"dtype", internal::DtypeName(spec.dtype())},
      {"device", spec.device().str()}};
  if (spec.kind() == Kind::kBounded)
    json.update({{"low", Written(parts.low)}, {"high", Written(parts.high)}});
  if (spec.kind() == Kind::kCategorical ||
      spec.kind() == Kind::kMultiCategorical) {
    json["categories"] = spec.categories();
  }
  if (spec.kind() == Kind::kMultiCategorical && parts.high.numel() > 0) {
    json["categories"] =
        Written(internal::Compact(parts.high).to(at::kLong).add(1));
  }
  if (parts.mask.defined()) json["mask"] = Written(parts.mask);
  return json;
}

Json Written(const Composite& spec, size_t depth = 1) {
  internal::CheckLimit(depth, internal::kMaxLevels, "levels");
  Json parts = Json::array();
  for (const Composite& member : spec.members())
    parts.push_back(Written(member, depth + 1));
  if (spec.is_stacked()) {
    return {{"type", "StackedComposite"},
            {"stack_dim", spec.stack_dim()},
            {"members", parts}};
  }
  for (const auto& [name, value] : spec.Entries()) {
    internal::CheckUtf8(name);
    const auto* nested = std::get_if<Composite>(&value);
    const auto* leaf = std::get_if<Spec>(&value);
    const Json inner = leaf == nullptr ? Json() : Written(*leaf);
    parts.push_back(Json::array(
        {name, nested == nullptr ? inner : Written(*nested, depth + 1)}));
  }
  internal::CheckLimit(parts.size(), internal::kMaxEntries,
                       "entries in a level");
  const std::optional<at::Device> device = spec.device();
  return {{"type", "Composite"},
          {"shape", spec.shape().vec()},
          {"device", device ? Json(device->str()) : Json()},
          {"entries", parts}};
}

double AsReal(const Json& value, std::string_view what) {
  if (value == "inf" || value == "-inf")
    return value == "inf" ? internal::kInfinity : -internal::kInfinity;
  TORCH_CHECK(value.is_number(), what, " must hold numbers, not ",
              Quoted(value.dump()));
  return value.get<double>();
}

// As float64 or int64, and not yet expanded.
at::Tensor ReadTensor(const Json& spec, const char* name, bool real,
                      at::IntArrayRef expanded) {
  const std::string what = Quoted(name);
  const Json& field = OptionalField(spec, name);
  const Json values = field.is_object() ? Field(field, "values", Type::array)
                                        : Json::array({field});
  const c10::DimVector shape =
      field.is_object() ? AsShape(OptionalField(field, "shape"), what)
                        : c10::DimVector();
  TORCH_CHECK(c10::multiply_integers(shape) == std::ssize(values) &&
                  at::is_expandable_to(shape, expanded),
              what, " does not fit the shape ", expanded);
  at::Tensor tensor = at::empty(shape, real ? at::kDouble : at::kLong);
  for (size_t i = 0; i < values.size(); ++i) {
    if (real) {
      tensor.data_ptr<double>()[i] = AsReal(values[i], what);
    } else {
      tensor.data_ptr<int64_t>()[i] = internal::AsInteger(values[i], what);
    }
  }
  return tensor;
}

// Short JSON can describe tensors that are huge once they are compared.
void CheckComparable(at::IntArrayRef a, at::IntArrayRef b) {
  internal::CheckLimit(
      internal::StoredBytes(at::infer_size_dimvector(a, b), at::kByte),
      internal::kMaxJsonBytes, "distinct bounds or mask elements");
}

Spec ReadUnmasked(const Json& json) {
  const std::string& type = StringField(json, "type");
  TORCH_CHECK(std::ranges::count(internal::kSpecKindNames, type) > 0,
              Quoted(type), " is no type of leaf spec");
  const c10::DimVector shape =
      AsShape(OptionalField(json, "shape"), "\"shape\"");
  const at::ScalarType dtype = internal::DtypeNamed(StringField(json, "dtype"));
  const at::TensorOptions options =
      at::dtype(dtype).device(at::Device(StringField(json, "device")));
  if (type == "Unbounded") return Unbounded(shape, options);
  if (type == "Binary") return internal::Binary(shape, options);
  if (type == "Categorical") {
    return Categorical(internal::AsInteger(OptionalField(json, "categories"),
                                           "\"categories\""),
                       shape, options);
  }
  if (type == "MultiCategorical") {
    return internal::MultiCategorical(
        ReadTensor(json, "categories", /*real=*/false, shape), shape, options);
  }
  if (type == "OneHot") {
    TORCH_CHECK(!shape.empty(), "a OneHot needs a last dim of categories");
    return OneHot(shape.back(),
                  at::IntArrayRef(shape).slice(0, shape.size() - 1), options);
  }
  internal::CheckSpecDtype(dtype);
  const auto bound = [&](const char* name, bool is_low) {
    return internal::AsBound(
        ReadTensor(json, name, at::isFloatingType(dtype), shape), dtype,
        is_low);
  };
  const at::Tensor low = bound("low", true);
  const at::Tensor high = bound("high", false);
  CheckComparable(low.sizes(), high.sizes());
  return SpecAccess::FromParts({.kind = Kind::kBounded,
                                .low = low.expand(shape),
                                .high = high.expand(shape),
                                .device = options.device()});
}

Spec ReadLeaf(const Json& json) {
  Spec spec = ReadUnmasked(json);
  if (!json.contains("mask")) return spec;
  const c10::DimVector shape = internal::MaskShape(spec);
  internal::SpecParts parts = SpecAccess::PartsOf(spec);
  parts.mask = ReadTensor(json, "mask", /*real=*/false, shape)
                   .to(at::kBool)
                   .expand(shape);
  if (spec.kind() == Kind::kMultiCategorical) {
    const at::Tensor last = internal::Compact(parts.high).unsqueeze(-1);
    CheckComparable(at::infer_size_dimvector(last.sizes(), {spec.categories()}),
                    internal::Compact(parts.mask).sizes());
    CheckComparable({spec.categories()}, {});
    const at::Tensor beyond = at::arange(spec.categories()).gt(last);
    TORCH_CHECK(
        !internal::Compact(parts.mask).logical_and(beyond).any().item<bool>(),
        "\"mask\" allows a category that does not exist");
  }
  return SpecAccess::FromParts(std::move(parts));
}

Composite ReadComposite(const Json& json) {
  const std::string& type = StringField(json, "type");
  if (type == "StackedComposite") {
    std::vector<Composite> members;
    for (const Json& member : Field(json, "members", Type::array))
      members.push_back(ReadComposite(member));
    return internal::Stacked(
        std::move(members),
        internal::AsInteger(OptionalField(json, "stack_dim"), "\"stack_dim\""));
  }
  TORCH_CHECK(type == "Composite", Quoted(type),
              " is no type of composite spec");
  std::optional<at::Device> device;
  if (!OptionalField(json, "device").is_null())
    device.emplace(StringField(json, "device"));
  Composite composite({}, AsShape(OptionalField(json, "shape"), "\"shape\""),
                      device);
  const Json& entries = Field(json, "entries", Type::array);
  internal::CheckLimit(entries.size(), internal::kMaxEntries,
                       "entries in a level");
  for (const Json& entry : entries) {
    TORCH_CHECK(entry.is_array() && entry.size() == 2 && entry[0].is_string(),
                "an entry must be [key, spec]");
    const Key key = entry[0].get<std::string>();
    TORCH_CHECK(!composite.Has(key), "the key ", key, " appears twice");
    try {
      if (entry[1].is_null()) {
        composite.Set(key, kNoSpec);
      } else if (StringField(entry[1], "type").ends_with("Composite")) {
        composite.Set(key, ReadComposite(entry[1]));
      } else {
        composite.Set(key, ReadLeaf(entry[1]));
      }
    } catch (const c10::Error& error) {
      TORCH_CHECK(false, key, ": ", error.msg());
    }
  }
  return composite;
}

std::string WithVersion(Json json) {
  json["version"] = kVersion;
  std::string text = json.dump();
  internal::CheckLimit(text.size(), internal::kMaxJsonBytes, "bytes of JSON");
  return text;
}

template <typename T>
absl::StatusOr<T> Read(std::string_view text, T (*read)(const Json&)) {
  try {
    const Json json = internal::ParseJson(text);
    const int64_t version =
        internal::AsInteger(OptionalField(json, "version"), "\"version\"");
    TORCH_CHECK(version == kVersion, "it has the version ", version,
                ", and this build reads version ", kVersion);
    return read(json);
  } catch (...) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read the spec: ",
                     internal::StatusOfCurrentException().message()));
  }
}

}  // namespace

std::string ToJson(const Spec& spec) { return WithVersion(Written(spec)); }
std::string ToJson(const Composite& spec) { return WithVersion(Written(spec)); }

absl::StatusOr<Spec> SpecFromJson(std::string_view json) {
  return Read(json, ReadLeaf);
}
absl::StatusOr<Composite> CompositeFromJson(std::string_view json) {
  return Read(json, ReadComposite);
}

}  // namespace tandem
