#include "tandem/trainers/records/text_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

// Returns errno, or 0.
int WriteWhole(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return errno;
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return 0;
}

}  // namespace

absl::Status FileError(std::string_view doing,
                       const std::filesystem::path& path,
                       const std::string& cause) {
  return absl::UnavailableError(absl::StrCat(
      "cannot ", doing, " ", Printable(path.string()), ": ", cause));
}

absl::Status WriteText(const std::filesystem::path& path, int flags,
                       std::string_view text) {
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
  int error = file < 0 ? errno : WriteWhole(file, text);
  if (file >= 0 && close(file) != 0 && error == 0) error = errno;
  if (error == EEXIST) return absl::AlreadyExistsError(path.string());
  return error == 0 ? absl::OkStatus()
                    : FileError("write", path, std::strerror(error));
}

Appender::~Appender() {
  if (file_ >= 0) close(file_);
}

absl::Status Appender::Append(const std::filesystem::path& path,
                              std::string_view text) {
  struct stat named = {};
  struct stat held = {};
  if (stat(path.c_str(), &named) != 0 || fstat(file_, &held) != 0 ||
      named.st_ino != held.st_ino || named.st_dev != held.st_dev) {
    if (file_ >= 0) close(file_);
    file_ = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_APPEND, 0666);
  }
  const int error = file_ < 0 ? errno : WriteWhole(file_, text);
  return error == 0 ? absl::OkStatus()
                    : FileError("write", path, std::strerror(error));
}

absl::Status ReplaceText(const std::filesystem::path& path,
                         std::string_view text) {
  const std::filesystem::path partial =
      path.parent_path() / absl::StrCat(".", path.filename().string(), ".part");
  TANDEM_RETURN_IF_ERROR(WriteText(partial, O_TRUNC | O_SYNC, text));
  std::error_code error;
  std::filesystem::rename(partial, path, error);
  return error ? FileError("write", path, error.message()) : absl::OkStatus();
}

nlohmann::json ReadJsonObject(const std::filesystem::path& path) {
  const nlohmann::json object =
      nlohmann::json::parse(std::ifstream(path), nullptr,
                            /*allow_exceptions=*/false);
  return object.is_object() ? object : nlohmann::json::object();
}

absl::Status KeepRecords(
    const std::filesystem::path& path,
    const std::function<bool(const nlohmann::json&)>& keep) {
  TANDEM_RETURN_IF_ERROR(WriteText(path, O_APPEND, ""));
  std::ifstream lines(path);
  std::string kept;
  // Whether those kept are all at the start.
  bool is_start = true;
  bool dropped = false;
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    if (keep(
            nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false))) {
      absl::StrAppend(&kept, line, "\n");
      is_start = !dropped;
    } else {
      dropped = true;
    }
  }
  if (!is_start) return ReplaceText(path, kept);
  // So whoever follows the file keeps the same one.
  std::error_code error;
  std::filesystem::resize_file(path, kept.size(), error);
  return error ? FileError("write", path, error.message()) : absl::OkStatus();
}

}  // namespace tandem::internal
