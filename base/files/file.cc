#include "tandem/base/files/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"

namespace tandem::internal {

absl::StatusOr<std::string> ReadAtMost(const std::filesystem::path& path,
                                       size_t limit) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen(path.c_str(), "re"), std::fclose);
  if (file == nullptr) return absl::UnavailableError(std::strerror(errno));
  std::string bytes(limit, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (std::ferror(file.get()) != 0)
    return absl::UnavailableError(std::strerror(errno));
  return bytes;
}

void AllowManyOpenFiles() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur =
      std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 1 << 17));
  setrlimit(RLIMIT_NOFILE, &files);
}

void FailWithErrno(std::string_view verb, const std::filesystem::path& path) {
  const int error = errno;
  throw StatusError(absl::ErrnoToStatusCode(error),
                    absl::StrCat("cannot ", verb, " ", Printable(path.string()),
                                 ": ", std::strerror(error)));
}

// Without O_NONBLOCK, opening a named pipe would wait for ever.
File::File(int folder, const std::string& name, std::filesystem::path path,
           int flags)
    : path_(std::move(path)),
      descriptor_(openat(folder, name.c_str(),
                         flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666)) {
  if (descriptor_ < 0 && errno == ELOOP && (flags & O_NOFOLLOW) != 0) {
    Fail(absl::StatusCode::kFailedPrecondition,
         "it is a symbolic link, which could lead outside the folder");
  }
  if (descriptor_ < 0)
    FailWithErrno((flags & O_CREAT) != 0 ? "create" : "open", path_);
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0 ||
      (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))) {
    close(descriptor_);
    Fail(absl::StatusCode::kFailedPrecondition,
         "it is neither a regular file nor a folder");
  }
  is_folder_ = S_ISDIR(status.st_mode);
  size_ = status.st_size;
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      is_folder_(other.is_folder_),
      size_(other.size_) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::Open(const std::filesystem::path& path, bool writable) {
  std::error_code ignored;
  return {AT_FDCWD, path.string(), path,
          writable && !std::filesystem::is_directory(path, ignored) ? O_RDWR
                                                                    : O_RDONLY};
}

File File::Inside(const std::string& name, int flags) const {
  if (name == ".." ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    Fail(absl::StatusCode::kFailedPrecondition,
         absl::StrCat("the name ", Quoted(name), " leads outside the folder"));
  }
  return {descriptor_, name, path_ / name, flags | O_NOFOLLOW};
}

File File::OpenFile(const std::string& name, bool writable) const {
  File file = Inside(name, writable ? O_RDWR : O_RDONLY);
  if (file.is_folder_) {
    file.Fail(absl::StatusCode::kDataLoss,
              "it is a folder, where a file should be");
  }
  return file;
}

File File::OpenFolder(const std::string& name) const {
  File folder = Inside(name, O_RDONLY);
  if (!folder.is_folder_) {
    folder.Fail(absl::StatusCode::kDataLoss,
                "it is a file, where a folder should be");
  }
  return folder;
}

File File::NewFile(const std::string& name) const {
  return Inside(name, O_WRONLY | O_CREAT | O_EXCL);
}

File File::NewFolder(const std::string& name) const {
  if (mkdirat(descriptor_, name.c_str(), 0777) != 0)
    FailWithErrno("create", path_ / name);
  return OpenFolder(name);
}

std::set<std::string> File::List() const {
  File own = OpenFolder(".");
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(fdopendir(own.descriptor_),
                                                   closedir);
  if (stream == nullptr) FailWithErrno("list", path_);
  own.descriptor_ = -1;  // The stream closes it.
  std::set<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) break;
    names.emplace(entry->d_name);
  }
  if (errno != 0) FailWithErrno("list", path_);
  names.erase(".");
  names.erase("..");
  return names;
}

void File::Read(int64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_, out.data(), out.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailWithErrno("read", path_);
    if (count == 0) {
      Fail(absl::StatusCode::kDataLoss,
           "it was cut short while it was being read");
    }
    out = out.subspan(count);
    offset += count;
  }
}

std::string File::Read(int64_t offset, int64_t size) const {
  std::string bytes(size, '\0');
  Read(offset, std::span(bytes));
  return bytes;
}

void File::Append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailWithErrno("write", path_);
    bytes.remove_prefix(count);
  }
}

void File::Reserve(int64_t size) const {
  errno = posix_fallocate(descriptor_, 0, size);
  if (errno != 0)
    FailWithErrno(absl::StrCat("reserve ", size, " bytes for"), path_);
}

void File::Sync() const {
  // Some network file systems cannot sync a folder.
  if (fsync(descriptor_) != 0 && (!is_folder_ || errno != EINVAL))
    FailWithErrno("write", path_);
}

void File::Fail(absl::StatusCode code, std::string_view message) const {
  throw StatusError(code,
                    absl::StrCat(Printable(path_.string()), ": ", message));
}

}  // namespace tandem::internal
