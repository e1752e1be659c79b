#include "tandem/tensordict/files/metadata.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

std::string NameFromJson(const Json& name) {
  TORCH_CHECK(name.is_null() || name.is_string(),
              "a dim's name must be a string or null, not ",
              Quoted(name.dump()));
  return name.is_null() ? "" : name.get<std::string>();
}

}  // namespace

void CheckFormatVersion(int64_t version) {
  TORCH_CHECK(version <= kFileFormatVersion, "it has the format version ",
              version, ", and this build reads up to ", kFileFormatVersion);
}

ObjectWriter& ObjectWriter::AddText(std::string_view name,
                                    std::string_view json) {
  CheckUtf8(name);
  absl::StrAppend(&fields_, fields_.empty() ? "" : ",", Json(name).dump(), ":",
                  json);
  TORCH_CHECK(fields_.size() + 2 <= kMaxJsonBytes,
              "the metadata may take at most ", kMaxJsonBytes >> 20, " MiB");
  return *this;
}

std::string PythonDtype(at::ScalarType dtype) {
  return "torch." + DtypeName(dtype);
}

at::ScalarType DtypeFromPython(const Json& name) {
  TORCH_CHECK(name.is_string(), "a dtype must be a string, not ",
              Quoted(name.dump()));
  return DtypeNamed(
      absl::StripPrefix(name.get_ref<const std::string&>(), "torch."));
}

Json NameAsJson(const std::string& name) {
  CheckUtf8(name);
  return name.empty() ? Json() : Json(name);
}

Json NamesAsJson(const TensorDict& data) {
  Json names = Json::array();
  for (const std::string& name : data.names())
    names.push_back(NameAsJson(name));
  return names;
}

TensorDict NewLevel(const Json& batch_size, const Json& device,
                    const Json& names) {
  TORCH_CHECK(device.is_null() || device.is_string(),
              "a device must be a string, not ", Quoted(device.dump()));
  const bool none = device.is_null() || device == "None";
  TensorDict level(AsShape(batch_size, "the batch size"),
                   none ? std::nullopt : std::optional<at::Device>(at::kCPU));
  if (names.is_array()) {
    CheckLimit(names.size(), kMaxDims, "dims");
    std::vector<std::string> all;
    for (const Json& name : names) all.push_back(NameFromJson(name));
    Level::Of(level).SetNames(std::move(all));
  }
  return level;
}

TensorDict NewLazyStack(std::vector<TensorDict> members, const Json& fields) {
  TORCH_CHECK(!members.empty(), "a lazy stack needs at least the member \"0\"");
  TensorDict stack =
      LazyStack(std::move(members),
                AsInteger(OptionalField(fields, "stack_dim"), "\"stack_dim\""));
  StoredBytes(stack.batch_size(), at::kByte);
  std::vector<std::string> names = stack.names();
  names[stack.stack_dim()] =
      NameFromJson(OptionalField(fields, "stack_dim_name"));
  Level::Of(stack).SetNames(std::move(names));
  return stack;
}

void AddEntry(const TensorDict& holder, const std::string& name,
              const TensorDict::Value& value) {
  TORCH_CHECK(!holder.Contains(name), "the key ", Quoted(name),
              " appears twice");
  Level::Of(holder).Append(Path::Of(nullptr, name), value);
}

void Budget::Spend(size_t depth, size_t entries) {
  CheckLimit(depth, kMaxLevels, "levels");
  CheckLimit(entries, kMaxEntries, "entries in a level");
  total_ += entries;
  CheckLimit(total_, kMaxTotalEntries, "entries in all");
}

}  // namespace tandem::internal
