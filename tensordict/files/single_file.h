// Python's consolidated file: all tensors' bytes, then JSON that describes
// them, then the length of that JSON.

#ifndef TANDEM_TENSORDICT_FILES_SINGLE_FILE_H_
#define TANDEM_TENSORDICT_FILES_SINGLE_FILE_H_

#include "tandem/base/files/file.h"
#include "tandem/tensordict/files/tensor_io.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Into an empty file, and synced. Throws.
void WriteSingleFile(const TensorDict& data, const File& file);

// Throws a StatusError that names the file.
TensorDict ReadSingleFile(const File& file, TensorReader& tensors);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_FILES_SINGLE_FILE_H_
