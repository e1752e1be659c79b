#include "tandem/envs/export/export_folder.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tandem/base/checksum.h"
#include "tandem/base/files/file.h"
#include "tandem/base/files/replacement.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/envs/core/env_specs_json.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/tensordict/encoding/json.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/files/older_save.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;
using OrderedJson = nlohmann::ordered_json;

constexpr const char* kDescription = "policy.json";
constexpr const char* kWeights = "weights";
constexpr const char* kOnnx = "policy.onnx";
constexpr const char* kOnnxChecksum = "onnx_crc32c";
constexpr const char* kChecksum = "weights_crc32c";
constexpr int kMaxDepth = 200;

// A number or a flag if it reads back as the same text.
OrderedJson Typed(const std::string& text) {
  const bool plain = ParseNumber(text) || text == "true" || text == "false";
  const OrderedJson parsed =
      plain ? OrderedJson::parse(text, nullptr, /*allow_exceptions=*/false)
            : OrderedJson();
  return (parsed.is_number() && parsed.dump() == text) || parsed.is_boolean()
             ? parsed
             : OrderedJson(text);
}

OrderedJson OptionsToJson(const Args& args) {
  OrderedJson options = OrderedJson::object();
  for (const Args::Entry& entry : args.Given()) {
    if (entry.is_list) {
      OrderedJson& items = options[entry.name] = OrderedJson::array();
      for (const std::string& item : entry.items) items.push_back(Typed(item));
    } else if (!entry.items.empty()) {
      options[entry.name] = Typed(entry.items.front());
    }
  }
  return options;
}

void AddOptions(const Json& options, const std::string& prefix, Args& args) {
  for (const auto& [name, value] : options.get_ref<const Json::object_t&>()) {
    Args::Entry entry = {.name = prefix + name,
                         .is_list = value.is_array(),
                         .place = kDescription};
    for (const Json& item : value) {
      entry.items.push_back(item.is_string() ? item.get<std::string>()
                                             : item.dump());
    }
    args.Set(std::move(entry));
  }
}

// Of the tensors' bytes, in the order of their keys.
uint32_t ChecksumOf(const TensorDict& weights) {
  std::vector<TensorDict::Leaf> leaves = weights.Leaves();
  std::ranges::sort(leaves, {}, &TensorDict::Leaf::first);
  uint32_t so_far = 0;
  for (const auto& [key, leaf] : leaves) {
    const at::Tensor own = leaf.detach().cpu().contiguous();
    so_far = Crc32c(BytesOf(own), so_far);
  }
  return so_far;
}

bool HoldsOnlyAnExport(const File& folder) {
  std::set<std::string> names = folder.List();
  const bool has_onnx = names.erase(kOnnx) > 0;
  if (names != std::set<std::string>{kDescription, kWeights}) return false;
  return Catching([&] {
           CheckHoldsOnlyASave(folder.path() / kWeights);
           Export::Read(folder.path());
           // The user may have put a graph of their own there.
           const auto whole = [&](const char* name) {
             const File file = folder.OpenFile(name);
             return file.Read(0, file.size());
           };
           TORCH_CHECK(!has_onnx ||
                       Json::parse(whole(kDescription)).at(kOnnxChecksum) ==
                           Crc32c(whole(kOnnx)));
           return absl::OkStatus();
         })
      .ok();
}

// A folder of ordinary exports is the user's own, and not one export.
bool IsExportOfGroup(const File& folder) {
  if (!folder.is_folder() || !HoldsOnlyAnExport(folder)) return false;
  return Export::Read(folder.path()).group == folder.path().filename();
}

void CheckMayReplace(const fs::path& folder) {
  if (!fs::exists(folder)) return;
  const File old = File::Open(folder);
  const auto is_export = [&](const std::string& name) {
    return IsExportOfGroup(File::Open(folder / name));
  };
  if (old.is_folder() &&
      (HoldsOnlyAnExport(old) || std::ranges::all_of(old.List(), is_export)))
    return;
  old.Fail(absl::StatusCode::kInvalidArgument,
           "it holds something other than an export; name a new folder");
}

}  // namespace

void Export::Write(const fs::path& folder) const {
  OrderedJson list = OrderedJson::array();
  const int64_t count = CountTransforms(transforms);
  for (int64_t i = 0; i < count; ++i)
    list.push_back(OptionsToJson(transforms.Section(absl::StrCat(i))));
  OrderedJson description = {{"format_version", kFormatVersion},
                             {"env",
                              {{"id", env_id},
                               {"args", OptionsToJson(env_args)},
                               {"python", OptionsToJson(env_python)}}},
                             {"transforms", list},
                             {"model", OptionsToJson(model)},
                             {"specs", SpecsToJson(specs)},
                             {kChecksum, ChecksumOf(weights)}};
  if (!env_spaces.empty())
    description["env"]["spaces"] = OrderedJson::parse(env_spaces);
  if (!onnx.empty()) description[kOnnxChecksum] = Crc32c(onnx);
  if (!group.empty())
    description["group"] = {{"name", group}, {"agents", agents}};

  const Replacement replacement(folder);
  CheckMayReplace(replacement.target());
  const File fresh = replacement.NewFolder();
  const File file = fresh.NewFile(kDescription);
  file.Append(JsonText(description, 1));
  file.Sync();
  if (!onnx.empty()) {
    const File graph = fresh.NewFile(kOnnx);
    graph.Append(onnx);
    graph.Sync();
  }
  OrThrow(Save(weights, fresh.path() / kWeights));
  fresh.Sync();
  replacement.Commit();
}

void Export::WriteEach(const std::map<std::string, Export>& exports,
                       const fs::path& folder) {
  const Replacement replacement(folder);
  CheckMayReplace(replacement.target());
  const File fresh = replacement.NewFolder();
  for (const auto& [name, one] : exports) one.Write(fresh.path() / name);
  fresh.Sync();
  replacement.Commit();
}

Export Export::Read(const fs::path& folder) {
  const fs::path current = CurrentPath(folder);
  const File file = File::Open(current / kDescription);
  constexpr auto kBad = absl::StatusCode::kDataLoss;
  constexpr const char* kComplaint = "it is not the description of a policy: ";
  if (std::cmp_greater(file.size(), kMaxJsonBytes))
    file.Fail(kBad, "it is larger than 64 MiB");
  try {
    const Json all = ParseJson(file.Read(0, file.size()), nullptr, kMaxDepth);
    if (const auto version = all.at("format_version").get<int64_t>();
        version != kFormatVersion) {
      file.Fail(
          absl::StatusCode::kUnimplemented,
          absl::StrCat("it has format version ", version,
                       ", and this build reads version ", kFormatVersion));
    }
    Export read = {.env_id = all.at("env").at("id"),
                   .specs = SpecsFromJson(all.at("specs")),
                   .weights = OrThrow(Load(current / kWeights))};
    if (all.contains(kChecksum) && all[kChecksum] != ChecksumOf(read.weights)) {
      file.Fail(kBad, absl::StrCat(
                          "the files in weights/ do not match its ", kChecksum,
                          "; export the run to a new folder, or if you have "
                          "changed them yourself, remove that key"));
    }
    if (all.contains("group")) read.group = all["group"].at("name");
    AddOptions(all.at("env").at("args"), "", read.env_args);
    AddOptions(all.at("env").value("python", Json::object()), "",
               read.env_python);
    AddOptions(all.at("model"), "", read.model);
    for (size_t i = 0; i < all.at("transforms").size(); ++i) {
      AddOptions(all.at("transforms").at(i), absl::StrCat(i, "."),
                 read.transforms);
    }
    return read;
  } catch (const Json::exception& error) {
    file.Fail(kBad, absl::StrCat(kComplaint, Printable(error.what())));
  } catch (const c10::Error& error) {
    file.Fail(kBad, absl::StrCat(kComplaint, error.msg()));
  }
}

}  // namespace tandem::internal
