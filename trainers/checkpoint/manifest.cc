#include "tandem/trainers/checkpoint/manifest.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tandem/base/checksum.h"
#include "tandem/base/files/file.h"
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

// A folder of an earlier checkpoint, and what its manifest lists there.
struct Known {
  fs::path folder;
  json entries;
};

// As a tree, so that no name in a manifest is ever taken for a path.
json DescribeAll(const File& folder, const Known& known, bool top) {
  json entries = json::object();
  for (const std::string& name : folder.List()) {
    // NFS keeps a removed file under such a name for as long as it is open.
    if ((top && name == kManifest) || name.starts_with(".nfs")) continue;
    const json before =
        known.entries.contains(name) ? known.entries[name] : json();
    std::error_code ignored;
    if (fs::is_directory(folder.path() / name)) {
      const Known inner = {
          .folder = known.folder / name,
          .entries = before.contains("files") ? before["files"] : json()};
      entries[name] =
          json{{"files", DescribeAll(folder.OpenFolder(name), inner, false)}};
    } else if (before.is_object() &&
               fs::equivalent(known.folder / name, folder.path() / name,
                              ignored)) {
      entries[name] = before;
    } else {
      entries[name] = Describe(folder.OpenFile(name));
    }
  }
  return entries;
}

// Files that have been added since do no harm.
void VerifyAll(const File& folder, const json& entries, const fs::path& within,
               const Manifest::Skip& skip) {
  for (const auto& [name, entry] : entries.items()) {
    if (entry.contains("files")) {
      const auto verify = [&] {
        VerifyAll(folder.OpenFolder(name), entry.at("files"), within / name,
                  skip);
      };
      if (!skip || !skip(within / name, verify)) verify();
    } else if (const File file = folder.OpenFile(name);
               Describe(file) != entry) {
      file.Fail(absl::StatusCode::kDataLoss, "it does not match its checksum");
    }
  }
}

// Also throws json::exception.
json Parsed(const File& root) {
  const File file = root.OpenFile(kManifest);
  if (file.size() > kMaxManifestBytes)
    file.Fail(absl::StatusCode::kDataLoss, "it is larger than 256 MiB");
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
      version < 1 || version > Manifest::kFormatVersion) {
    file.Fail(absl::StatusCode::kUnimplemented,
              absl::StrCat("it has format version ", version,
                           ", and this build reads up to version ",
                           Manifest::kFormatVersion));
  }
  return all;
}

// Nothing, if it has gone or is damaged.
Known KnownIn(const fs::path& earlier) {
  try {
    return {.folder = earlier,
            .entries = earlier.empty()
                           ? json()
                           : Parsed(File::Open(earlier)).at("files")};
  } catch (const std::exception& /*error*/) {
    return {};
  }
}

template <typename Use>
auto WithParsed(const fs::path& folder, Use use) {
  const File root = File::Open(folder);
  try {
    return use(root, Parsed(root));
  } catch (const json::exception& /*error*/) {
    root.OpenFile(kManifest).Fail(absl::StatusCode::kDataLoss,
                                  "it is not the JSON of a manifest");
  }
}

}  // namespace

void Manifest::Write(const fs::path& folder, const fs::path& earlier) const {
  const File root = File::Open(folder);
  json all = {{"format_version", 1},
              {"updates", updates},
              {"frames", frames},
              {"learners", learners},
              {"platform", platform},
              {"files", DescribeAll(root, KnownIn(earlier), true)}};
  if (slices != learners || has_folded_rows)
    all.update({{"format_version", kFormatVersion}, {"slices", slices}});
  const uint32_t checksum = Crc32c(all.dump());
  all["crc32c"] = checksum;
  const File file = root.NewFile(kManifest);
  file.Append(all.dump(1) + "\n");
  file.Sync();
  root.Sync();
}

Manifest Manifest::Read(const fs::path& folder) {
  return WithParsed(
      folder, [](const File& /*root*/, const json& all) -> Manifest {
        return {.updates = all.at("updates"),
                .frames = all.at("frames"),
                .learners = all.at("learners"),
                .platform = all.at("platform"),
                .slices = all.value("slices", all.at("learners"))};
      });
}

void Manifest::Verify(const fs::path& folder, const Skip& skip) {
  WithParsed(folder, [&](const File& root, const json& all) {
    VerifyAll(root, all.at("files"), {}, skip);
  });
}

}  // namespace tandem::internal
