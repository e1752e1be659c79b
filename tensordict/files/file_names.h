// How keys become names in a folder. Python's tensordict 0.12 uses them raw,
// and later versions escape some characters as %XX.

#ifndef TANDEM_TENSORDICT_FILES_FILE_NAMES_H_
#define TANDEM_TENSORDICT_FILES_FILE_NAMES_H_

#include <array>
#include <set>
#include <string>
#include <vector>

namespace tandem::internal {

inline constexpr const char* kMetaName = "meta.json";

struct StoredKey {
  std::string key;
  bool is_folder;
};

// The raw name and the escaped one.
std::array<std::string, 2> PossibleNames(const StoredKey& entry);

// The name for each: raw wherever that is safe, since every version finds it.
// Throws if one is too long, or if some version would take one entry's file for
// another's.
std::vector<std::string> NamesToWrite(const std::vector<StoredKey>& keys);

// The name for each, given what is in the folder. It may be absent, but never
// leads outside.
std::vector<std::string> NamesToRead(const std::vector<StoredKey>& keys,
                                     const std::set<std::string>& present);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_FILES_FILE_NAMES_H_
