#include "tandem/tensordict/files/file_names.h"

#include <c10/util/Exception.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

std::string Raw(const StoredKey& entry) {
  return entry.is_folder ? entry.key : entry.key + ".memmap";
}

bool IsDots(std::string_view key) { return key == "." || key == ".."; }

std::string Escaped(const StoredKey& entry) {
  constexpr std::string_view kSpecial = R"(/<>:"|?*\% )";
  StoredKey escaped = {.is_folder = entry.is_folder};
  for (const char c : entry.key) {
    const bool special = absl::ascii_iscntrl(c) ||
                         absl::StrContains(kSpecial, c) || IsDots(entry.key);
    escaped.key += special ? absl::StrFormat("%%%02X", c) : std::string(1, c);
  }
  return Raw(escaped);
}

bool StaysInside(const StoredKey& entry) {
  return !absl::StrContains(entry.key, '/') &&
         !absl::StrContains(entry.key, '\0') &&
         !(entry.is_folder && IsDots(entry.key));
}

// Newer versions of Python's do not look for a raw name that would be a path on
// Windows.
bool IsSafeRaw(const StoredKey& entry) {
  const std::string& key = entry.key;
  // One letter, which in UTF-8 may have several bytes, and a colon.
  const auto second = std::find_if(key.begin() + 1, key.end(),
                                   [](char c) { return (c & 0xC0) != 0x80; });
  const bool like_a_drive =
      second != key.end() && *second == ':' &&
      (absl::ascii_isalpha(key[0]) || !absl::ascii_isascii(key[0]));
  return StaysInside(entry) && !absl::StrContains(key, '\\') && !like_a_drive;
}

}  // namespace

std::array<std::string, 2> PossibleNames(const StoredKey& entry) {
  return {Raw(entry), Escaped(entry)};
}

std::vector<std::string> NamesToWrite(const std::vector<StoredKey>& keys) {
  std::vector<std::string> names;
  std::map<std::string, std::string> owners;
  for (const StoredKey& entry : keys) {
    names.push_back(IsSafeRaw(entry) ? Raw(entry) : Escaped(entry));
    TORCH_CHECK(names.back() != kMetaName,
                "a nested entry cannot have the key ", Quoted(entry.key),
                ", which the folder needs for itself");
    TORCH_CHECK(names.back().size() <= NAME_MAX, "the key ", Quoted(entry.key),
                " is too long for a file name");
    for (const std::string& name : PossibleNames(entry)) {
      const std::string& owner = owners.emplace(name, entry.key).first->second;
      TORCH_CHECK(owner == entry.key, "the keys ", Quoted(owner), " and ",
                  Quoted(entry.key), " could both mean the file ",
                  Quoted(name));
    }
  }
  return names;
}

std::vector<std::string> NamesToRead(const std::vector<StoredKey>& keys,
                                     const std::set<std::string>& present) {
  // One key's escaped name may be another's raw one, so the form is decided for
  // all files together, and for all folders.
  const auto all_escaped = [&](bool folders) {
    return std::ranges::all_of(keys, [&](const StoredKey& entry) {
      return entry.is_folder != folders || present.contains(Escaped(entry));
    });
  };
  const bool files_escaped = all_escaped(false);
  const bool folders_escaped = all_escaped(true);
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const StoredKey& entry : keys) {
    const bool raw =
        !(entry.is_folder ? folders_escaped : files_escaped) &&
        StaysInside(entry) &&
        (present.contains(Raw(entry)) || !present.contains(Escaped(entry)));
    names.push_back(raw ? Raw(entry) : Escaped(entry));
  }
  return names;
}

}  // namespace tandem::internal
