#ifndef TANDEM_TENSORDICT_FILES_FOLDER_READER_H_
#define TANDEM_TENSORDICT_FILES_FOLDER_READER_H_

#include "tandem/base/files/file.h"
#include "tandem/tensordict/files/tensor_io.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Throws a StatusError that names the file at fault.
TensorDict ReadFolder(const File& folder, TensorReader& tensors);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_FILES_FOLDER_READER_H_
