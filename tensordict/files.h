// TensorDicts on disk, in the formats of Python's tensordict. docs/files.md has
// the layouts and the limits. Nothing here throws, and an error names the file
// or the key.

#ifndef TANDEM_TENSORDICT_FILES_H_
#define TANDEM_TENSORDICT_FILES_H_

#include <cstdint>
#include <filesystem>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Writes a folder that `TensorDict.load_memmap` reads, or a single file for
// `TensorDict.from_consolidated`. An older save there is replaced as a whole,
// and stays whole if this fails or is killed. A folder that holds anything else
// is refused.
absl::Status Save(const TensorDict& data, const std::filesystem::path& folder);
absl::Status SaveConsolidated(const TensorDict& data,
                              const std::filesystem::path& file);

// Reads either format into the CPU's memory.
absl::StatusOr<TensorDict> Load(const std::filesystem::path& path);

enum class MapMode : uint8_t {
  kPrivate,  // Writing into a tensor leaves the files as they are.
  kShared,   // It changes them, and other processes see it. The container is
             // locked, and its non-tensor entries cannot change.
};

// Memory-maps either format, in constant time: a page is read when it is first
// used. The tensors outlive a later Save to that path. If a file is truncated
// while it is mapped, the process gets SIGBUS.
absl::StatusOr<TensorDict> LoadMapped(const std::filesystem::path& path,
                                      MapMode mode = MapMode::kPrivate);

// Saves a folder of zeros with the keys, shapes and dtypes of `layout`, and
// maps it as kShared, to be filled by SetIndex. An expanded `layout` takes no
// memory, so the folder may be larger than RAM.
absl::StatusOr<TensorDict> CreateMapped(const TensorDict& layout,
                                        const std::filesystem::path& folder);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_FILES_H_
