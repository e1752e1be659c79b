#ifndef TANDEM_BASE_FILES_FILE_H_
#define TANDEM_BASE_FILES_FILE_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace tandem::internal {

// An open file or folder. Every failure is a StatusError that names the path.
class File {
 public:
  // Follows symbolic links. Only for a regular file or a folder.
  static File Open(const std::filesystem::path& path, bool writable = false);

  // These reach only what is directly in this folder, and refuse a symbolic
  // link, so no name leads out of it. They stay with the folder if it is
  // renamed.
  File OpenFile(const std::string& name, bool writable = false) const;
  File OpenFolder(const std::string& name) const;
  File NewFile(const std::string& name) const;
  File NewFolder(const std::string& name) const;
  std::set<std::string> List() const;

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  bool is_folder() const { return is_folder_; }

  // When it was opened.
  int64_t size() const { return size_; }

  void Read(int64_t offset, std::span<char> out) const;
  std::string Read(int64_t offset, int64_t size) const;
  void Append(std::string_view bytes) const;

  // Fills a new file with zeros that take up their room on the disk now.
  void Reserve(int64_t size) const;

  // Blocks until what was written would survive a power cut.
  void Sync() const;

  // Throws `code` with "PATH: `message`".
  [[noreturn]] void Fail(absl::StatusCode code, std::string_view message) const;

 private:
  File(int folder, const std::string& name, std::filesystem::path path,
       int flags);

  File Inside(const std::string& name, int flags) const;

  std::filesystem::path path_;
  int descriptor_;
  bool is_folder_ = false;
  int64_t size_ = 0;
};

// The first `limit` bytes of anything that can be read, a pipe too. An error's
// message is only the cause.
absl::StatusOr<std::string> ReadAtMost(const std::filesystem::path& path,
                                       size_t limit);

// Raises this process's limit on open files, which is usually 1,024, if it can.
void AllowManyOpenFiles();

// Throws a StatusError for errno: "cannot `verb` PATH: the cause".
[[noreturn]] void FailWithErrno(std::string_view verb,
                                const std::filesystem::path& path);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_FILES_FILE_H_
