#ifndef TANDEM_BASE_FILES_REPLACEMENT_H_
#define TANDEM_BASE_FILES_REPLACEMENT_H_

#include <filesystem>

#include "tandem/base/files/file.h"

namespace tandem::internal {

// Puts a new file or folder in the place of an old one, so that a failure or a
// kill at any moment leaves one of the two whole. The new one is made beside
// it, under a hidden name. Failures are StatusErrors.
class Replacement {
 public:
  // Makes the folders that lead to `target`, and clears away what a killed
  // attempt left. Fails if another attempt is under way.
  explicit Replacement(const std::filesystem::path& target);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  // With symbolic links resolved.
  const std::filesystem::path& target() const { return target_; }

  // Call one of these, write, and sync.
  File NewFile() const;
  File NewFolder() const;

  // With `exchange` false it acts as on a file system that cannot swap two
  // folders in one step, such as NFS: see CurrentPath.
  void Commit(bool exchange = true) const;

 private:
  std::filesystem::path target_;
  int lock_ = -1;
};

// `target`, unless a replacement was killed between moving the old folder aside
// and moving the new one in. Then it is where the old one is.
std::filesystem::path CurrentPath(const std::filesystem::path& target);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_FILES_REPLACEMENT_H_
