#include "tandem/tensordict/files.h"

#include <filesystem>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/files/file.h"
#include "tandem/base/files/replacement.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/files/folder_reader.h"
#include "tandem/tensordict/files/folder_writer.h"
#include "tandem/tensordict/files/older_save.h"
#include "tandem/tensordict/files/single_file.h"
#include "tandem/tensordict/files/tensor_io.h"

namespace tandem {
namespace {

namespace fs = std::filesystem;
using internal::Access;
using internal::File;

template <typename Write>
absl::Status Replace(const fs::path& path, Write write) {
  const absl::Status status = internal::Catching([&] {
    const internal::Replacement replacement(path);
    write(replacement);
    replacement.Commit();
  });
  if (status.ok()) return absl::OkStatus();
  // What is no fault of the disk's is one of the container's.
  const absl::StatusCode code = absl::IsUnknown(status)
                                    ? absl::StatusCode::kInvalidArgument
                                    : status.code();
  return {code,
          absl::StrCat("cannot save to ", internal::Printable(path.string()),
                       ": ", status.message())};
}

absl::Status SaveFolder(const TensorDict& data, const fs::path& folder,
                        internal::Contents contents) {
  return Replace(folder, [&](const internal::Replacement& replacement) {
    internal::CheckHoldsOnlyASave(replacement.target());
    internal::WriteFolder(data, replacement.NewFolder(), contents);
  });
}

void MarkShared(internal::Level& level) {
  level.mirrors_files = true;
  level.ForEachInner(MarkShared);
}

absl::StatusOr<TensorDict> Read(const fs::path& path, Access access) {
  return internal::Catching([&]() -> absl::StatusOr<TensorDict> {
    const File file =
        File::Open(internal::CurrentPath(path), access == Access::kMapShared);
    internal::TensorReader tensors(access);
    TensorDict data = file.is_folder() ? ReadFolder(file, tensors)
                                       : ReadSingleFile(file, tensors);
    if (access == Access::kMapShared)
      MarkShared(internal::Level::Of(data.Lock()));
    return data;
  });
}

}  // namespace

absl::Status Save(const TensorDict& data, const fs::path& folder) {
  return SaveFolder(data, folder, internal::Contents::kValues);
}

absl::Status SaveConsolidated(const TensorDict& data, const fs::path& file) {
  return Replace(file, [&](const internal::Replacement& replacement) {
    if (fs::exists(replacement.target()) &&
        !fs::is_regular_file(replacement.target())) {
      throw internal::StatusError(absl::StatusCode::kFailedPrecondition,
                                  "something other than a file is there");
    }
    internal::WriteSingleFile(data, replacement.NewFile());
  });
}

absl::StatusOr<TensorDict> Load(const fs::path& path) {
  return Read(path, Access::kCopy);
}

absl::StatusOr<TensorDict> LoadMapped(const fs::path& path, MapMode mode) {
  return Read(path, mode == MapMode::kShared ? Access::kMapShared
                                             : Access::kMapPrivate);
}

absl::StatusOr<TensorDict> CreateMapped(const TensorDict& layout,
                                        const fs::path& folder) {
  TANDEM_RETURN_IF_ERROR(
      SaveFolder(layout, folder, internal::Contents::kZeros));
  return LoadMapped(folder, MapMode::kShared);
}

}  // namespace tandem
