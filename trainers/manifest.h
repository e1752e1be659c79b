#ifndef TANDEM_TRAINERS_MANIFEST_H_
#define TANDEM_TRAINERS_MANIFEST_H_

#include <cstdint>
#include <filesystem>
#include <string>

namespace tandem::internal {

// What a checkpoint's folder says of itself. docs/checkpoints.md has the
// format. Failures are StatusErrors.
struct Manifest {
  static constexpr int64_t kFormatVersion = 1;

  int64_t updates = 0;
  int64_t frames = 0;
  int64_t learners = 0;
  std::string platform;

  // Also lists the size and the checksum of every file that is in the folder.
  void Write(const std::filesystem::path& folder) const;

  // With `verify`, reads all those files. A manifest of a later version is
  // Unimplemented.
  static Manifest Read(const std::filesystem::path& folder, bool verify);
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_MANIFEST_H_
