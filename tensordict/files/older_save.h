#ifndef TANDEM_TENSORDICT_FILES_OLDER_SAVE_H_
#define TANDEM_TENSORDICT_FILES_OLDER_SAVE_H_

#include <filesystem>

namespace tandem::internal {

// Throws if replacing `path` with a folder would lose anything but one saved
// TensorDict: a file or folder that its meta.json does not account for.
void CheckHoldsOnlyASave(const std::filesystem::path& path);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_FILES_OLDER_SAVE_H_
