#include "tandem/base/files/replacement.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

fs::path Resolved(const fs::path& path) {
  if (path.empty())
    throw StatusError(absl::StatusCode::kInvalidArgument, "the path is empty");
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  errno = error.value();
  if (error) FailWithErrno("reach", path);
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

fs::path Beside(const fs::path& target, std::string_view use) {
  return target.parent_path() /
         absl::StrCat(".", target.filename().string(), ".tandem-", use);
}

bool Exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

void Move(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) FailWithErrno("replace", to);
}

// Returns the descriptor that holds the lock.
int Lock(const fs::path& target) {
  const fs::path path = Beside(target, "lock");
  const int lock =
      open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (lock < 0) FailWithErrno("write beside", target);
  // Where the file system has no locks, saving is better than refusing. A lock
  // on a file that its last holder has removed keeps nobody out.
  const bool busy = flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  struct stat held = {};
  struct stat named = {};
  if (busy || fstat(lock, &held) != 0 || stat(path.c_str(), &named) != 0 ||
      held.st_ino != named.st_ino) {
    close(lock);
    throw StatusError(absl::StatusCode::kUnavailable,
                      absl::StrCat("something else is saving to ",
                                   Printable(target.string())));
  }
  return lock;
}

// Undoes a half-made exchange, and removes what is no longer needed.
void Tidy(const fs::path& target) {
  const fs::path old = Beside(target, "old");
  std::error_code ignored;
  if (!Exists(target)) fs::rename(old, target, ignored);
  fs::remove_all(Beside(target, "new"), ignored);
  // Renamed first, so that a half-removed one is never taken for the current
  // one.
  if (Exists(target)) fs::rename(old, Beside(target, "new"), ignored);
  fs::remove_all(Beside(target, "new"), ignored);
}

}  // namespace

Replacement::Replacement(const fs::path& target) : target_(Resolved(target)) {
  std::error_code error;
  const fs::path working = fs::current_path(error);
  if (std::ranges::mismatch(target_, working).in1 == target_.end()) {
    throw StatusError(
        absl::StatusCode::kFailedPrecondition,
        "the working directory cannot be replaced; name a folder inside it");
  }
  if (Exists(target_) && access(target_.c_str(), W_OK) != 0)
    FailWithErrno("replace", target_);
  fs::create_directories(target_.parent_path(), error);
  errno = error.value();
  if (error) FailWithErrno("create", target_.parent_path());
  lock_ = Lock(target_);
  Tidy(target_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
Replacement::~Replacement() {
  Tidy(target_);
  unlink(Beside(target_, "lock").c_str());
  close(lock_);
}

File Replacement::NewFile() const {
  return File::Open(target_.parent_path())
      .NewFile(Beside(target_, "new").filename());
}

File Replacement::NewFolder() const {
  return File::Open(target_.parent_path())
      .NewFolder(Beside(target_, "new").filename());
}

void Replacement::Commit(bool exchange) const {
  const fs::path fresh = Beside(target_, "new");
  std::error_code error;
  // Whoever was kept out of the old one stays out.
  const fs::file_status old = fs::status(target_, error);
  if (fs::exists(old)) fs::permissions(fresh, old.permissions(), error);

  if (!fs::is_directory(old)) {
    Move(fresh, target_);
  } else if (!exchange || renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD,
                                    target_.c_str(), RENAME_EXCHANGE) != 0) {
    if (rename(target_.c_str(), Beside(target_, "old").c_str()) != 0)
      FailWithErrno("replace", target_);
    Move(fresh, target_);
  }
  File::Open(target_.parent_path()).Sync();
}

fs::path CurrentPath(const fs::path& target) {
  if (Exists(target)) return target;
  const fs::path old = Beside(Resolved(target), "old");
  return Exists(old) ? old : target;
}

}  // namespace tandem::internal
