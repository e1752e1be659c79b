// Writing the text files of a run. A failure is Unavailable, and names the
// path.

#ifndef TANDEM_TRAINERS_RECORDS_TEXT_FILES_H_
#define TANDEM_TRAINERS_RECORDS_TEXT_FILES_H_

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "nlohmann/json.hpp"

namespace tandem::internal {

// "cannot `doing` PATH: `cause`".
absl::Status FileError(std::string_view doing,
                       const std::filesystem::path& path,
                       const std::string& cause);

// `flags` are more of open's. With O_EXCL, a file that is there gives
// AlreadyExists.
absl::Status WriteText(const std::filesystem::path& path, int flags,
                       std::string_view text);

// Appends to a file that it keeps open, since NFS flushes at each close. If the
// path has come to mean another file, or none, it is opened again.
class Appender {
 public:
  Appender() = default;
  Appender(const Appender&) = delete;
  Appender& operator=(const Appender&) = delete;
  ~Appender();

  absl::Status Append(const std::filesystem::path& path, std::string_view text);

 private:
  int file_ = -1;
};

// The file appears whole or not at all.
absl::Status ReplaceText(const std::filesystem::path& path,
                         std::string_view text);

// The JSON object in a small file; an empty one if there is none.
nlohmann::json ReadJsonObject(const std::filesystem::path& path);

// Drops the lines that are half written, and those that `keep` refuses. It gets
// a discarded value for one that is no JSON.
absl::Status KeepRecords(
    const std::filesystem::path& path,
    const std::function<bool(const nlohmann::json&)>& keep);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_TEXT_FILES_H_
