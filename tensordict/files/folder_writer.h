#ifndef TANDEM_TENSORDICT_FILES_FOLDER_WRITER_H_
#define TANDEM_TENSORDICT_FILES_FOLDER_WRITER_H_

#include <cstdint>

#include "tandem/base/files/file.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

enum class Contents : uint8_t { kValues, kZeros };

// Into an empty folder, and synced. Throws.
void WriteFolder(const TensorDict& data, const File& folder, Contents contents);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_FILES_FOLDER_WRITER_H_
