#include "tandem/tensordict/files/older_save.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/files/file.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/encoding/json.h"
#include "tandem/tensordict/files/file_names.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void Refuse(const fs::path& path) {
  throw StatusError(absl::StatusCode::kFailedPrecondition,
                    absl::StrCat("that would remove ", Printable(path.string()),
                                 ", which is no part of a saved TensorDict"));
}

// Null if there is none that can be read.
Json MetaOf(const File& folder) {
  try {
    const File file = folder.OpenFile(kMetaName);
    return std::cmp_greater(file.size(), kMaxJsonBytes)
               ? Json()
               : ParseJson(file.Read(0, file.size()));
  } catch (const std::exception&) {
    return nullptr;
  }
}

void CheckFolder(const fs::path& path) {
  const File folder = File::Open(path);
  const Json meta = MetaOf(folder);
  const Json& type = OptionalField(meta, "_type");
  const bool is_a_save =
      type.is_string() && type.get<std::string>().starts_with("<class '");
  std::set<std::string> named = {kMetaName, "_tensordict", "other.pickle",
                                 "pickle.pkl", "json_types.json"};
  for (const auto& [key, entry] : meta.items()) {
    if (!is_a_save || !entry.is_object() || key.empty()) continue;
    for (const std::string& name :
         PossibleNames({.key = key, .is_folder = entry.contains("type")})) {
      named.insert(name);
    }
  }
  for (const std::string& name : folder.List()) {
    // Left by macOS, and by NFS for a removed file that is still mapped.
    if (name == ".DS_Store" || name.starts_with(".nfs")) continue;
    const bool is_member = OptionalField(meta, "stack_dim").is_number() &&
                           std::ranges::all_of(name, absl::ascii_isdigit);
    const fs::file_status status = fs::symlink_status(path / name);
    if (!is_a_save || !(named.contains(name) || is_member) ||
        fs::is_symlink(status)) {
      Refuse(path / name);
    }
    if (fs::is_directory(status)) CheckFolder(path / name);
  }
}

}  // namespace

void CheckHoldsOnlyASave(const fs::path& path) {
  if (!fs::exists(path)) return;
  if (!fs::is_directory(path)) Refuse(path);
  CheckFolder(path);
}

}  // namespace tandem::internal
