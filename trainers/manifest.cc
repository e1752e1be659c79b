#include "tandem/trainers/manifest.h"

#include <algorithm>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tandem/base/checksum.h"
#include "tandem/base/file.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* kManifest = "manifest.json";
constexpr int64_t kMaxManifestBytes = int64_t{1} << 28;

json Describe(const File& file) {
  constexpr int64_t kPart = int64_t{1} << 20;
  uint32_t checksum = 0;
  for (int64_t offset = 0; offset < file.size(); offset += kPart) {
    checksum = Crc32c(file.Read(offset, std::min(kPart, file.size() - offset)),
                      checksum);
  }
  return {{"bytes", file.size()}, {"crc32c", checksum}};
}

// As a tree, so that no name in a manifest is ever taken for a path.
json DescribeAll(const File& folder, bool top) {
  json entries = json::object();
  for (const std::string& name : folder.List()) {
    if (top && name == kManifest) continue;
    entries[name] =
        fs::is_directory(folder.path() / name)
            ? json{{"files", DescribeAll(folder.OpenFolder(name), false)}}
            : Describe(folder.OpenFile(name));
  }
  return entries;
}

// Files that have been added since do no harm.
void Verify(const File& folder, const json& entries) {
  for (const auto& [name, entry] : entries.items()) {
    if (entry.contains("files")) {
      Verify(folder.OpenFolder(name), entry.at("files"));
    } else if (const File file = folder.OpenFile(name);
               Describe(file) != entry) {
      file.Fail(absl::StatusCode::kDataLoss, "it does not match its checksum");
    }
  }
}

}  // namespace

void Manifest::Write(const fs::path& folder) const {
  const File root = File::Open(folder);
  json all = {{"format_version", kFormatVersion},
              {"updates", updates},
              {"frames", frames},
              {"learners", learners},
              {"platform", platform},
              {"files", DescribeAll(root, true)}};
  const uint32_t checksum = Crc32c(all.dump());
  all["crc32c"] = checksum;
  const File file = root.NewFile(kManifest);
  file.Append(all.dump(1) + "\n");
  file.Sync();
  root.Sync();
}

Manifest Manifest::Read(const fs::path& folder, bool verify) {
  const File root = File::Open(folder);
  const File file = root.OpenFile(kManifest);
  if (file.size() > kMaxManifestBytes)
    file.Fail(absl::StatusCode::kDataLoss, "it is larger than 256 MiB");
  try {
    const auto shallow = [&](int depth, json::parse_event_t /*event*/,
                             json& /*value*/) {
      if (depth > 100)
        file.Fail(absl::StatusCode::kDataLoss, "it has more than 100 levels");
      return true;
    };
    json all = json::parse(file.Read(0, file.size()), shallow);
    const json checksum = all.at("crc32c");
    all.erase("crc32c");
    if (checksum != Crc32c(all.dump()))
      file.Fail(absl::StatusCode::kDataLoss, "it does not match its checksum");
    if (const auto version = all.at("format_version").get<int64_t>();
        version != kFormatVersion) {
      file.Fail(
          absl::StatusCode::kUnimplemented,
          absl::StrCat("it has format version ", version,
                       ", and this build reads version ", kFormatVersion));
    }
    if (verify) Verify(root, all.at("files"));
    return {.updates = all.at("updates"),
            .frames = all.at("frames"),
            .learners = all.at("learners"),
            .platform = all.at("platform")};
  } catch (const json::exception& /*error*/) {
    file.Fail(absl::StatusCode::kDataLoss, "it is not the JSON of a manifest");
  }
}

}  // namespace tandem::internal
