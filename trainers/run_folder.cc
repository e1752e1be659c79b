#include "tandem/trainers/run_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"
#include "tandem/base/status.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfig = "config.yaml";
constexpr const char* kMetrics = "metrics.jsonl";
constexpr const char* kEvents = "events.jsonl";
constexpr const char* kSummary = "summary.json";
constexpr const char* kWeights = "weights";
constexpr const char* kCheckpoints = "checkpoints";

absl::Status FileError(std::string_view doing, const fs::path& path,
                       const std::string& cause) {
  return absl::UnavailableError(absl::StrCat(
      "cannot ", doing, " ", Printable(path.string()), ": ", cause));
}

// With O_EXCL, a file that is there gives AlreadyExists.
absl::Status Write(const fs::path& path, int flags, std::string_view text) {
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
  int error = file < 0 ? errno : 0;
  while (error == 0 && !text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) error = errno;
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
  if (file >= 0 && close(file) != 0 && error == 0) error = errno;
  if (error == EEXIST) return absl::AlreadyExistsError(path.string());
  return error == 0 ? absl::OkStatus()
                    : FileError("write", path, std::strerror(error));
}

std::string ToJson(const Record& record, int indent) {
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
  for (const auto& [name, value] : record) {
    std::visit([&](const auto& held) { object[name] = held; }, value);
  }
  // Messages may quote bytes that are no UTF-8.
  return object.dump(indent, ' ', /*ensure_ascii=*/false,
                     nlohmann::json::error_handler_t::replace) +
         "\n";
}

// Creating the config is what makes the folder this run's.
absl::Status Claim(const fs::path& folder, std::string_view config_yaml) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    return absl::InvalidArgumentError(
        FileError("make the run folder", folder, error.message()).message());
  }
  for (const char* name :
       {kMetrics, kEvents, kSummary, kWeights, kCheckpoints}) {
    if (fs::exists(fs::symlink_status(folder / name, error)))
      return absl::AlreadyExistsError((folder / name).string());
  }
  TANDEM_RETURN_IF_ERROR(Write(folder / kConfig, O_EXCL, config_yaml));
  TANDEM_RETURN_IF_ERROR(Write(folder / kMetrics, O_APPEND, ""));
  return Write(folder / kEvents, O_APPEND, "");
}

std::string FreshName(std::string_view label, int attempt) {
  std::string name(label.substr(0, 100));
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '-'; }, '_');
  absl::StrAppend(&name, absl::FormatTime("_%Y%m%d-%H%M%S", absl::Now(),
                                          absl::LocalTimeZone()));
  return attempt == 1 ? name : absl::StrCat(name, "_", attempt);
}

}  // namespace

absl::StatusOr<std::unique_ptr<RunFolder>> RunFolder::Create(
    const std::string& out, std::string_view label,
    std::string_view config_yaml) {
  constexpr int kMaxAttempts = 10'000;
  for (int attempt = 1;; ++attempt) {
    const fs::path folder = out.empty()
                                ? fs::path("runs") / FreshName(label, attempt)
                                : fs::path(out);
    absl::Status status = Claim(folder, config_yaml);
    if (status.ok()) return std::unique_ptr<RunFolder>(new RunFolder(folder));
    if (!absl::IsAlreadyExists(status)) return status;
    if (!out.empty() || attempt == kMaxAttempts) {
      return absl::InvalidArgumentError(absl::StrCat(
          Quoted(folder.string()), " already holds a run (there is ",
          Printable(status.message()),
          "); choose another out, or leave it out"));
    }
  }
}

absl::Status RunFolder::AppendMetrics(const Record& record) {
  return Write(path_ / kMetrics, O_APPEND, ToJson(record, -1));
}

absl::Status RunFolder::AppendEvent(const Record& record) {
  return Write(path_ / kEvents, O_APPEND, ToJson(record, -1));
}

absl::Status RunFolder::WriteSummary(const Record& record) {
  const fs::path partial = path_ / absl::StrCat(".", kSummary, ".part");
  TANDEM_RETURN_IF_ERROR(Write(partial, O_TRUNC | O_SYNC, ToJson(record, 2)));
  std::error_code error;
  fs::rename(partial, path_ / kSummary, error);
  return error ? FileError("write", path_ / kSummary, error.message())
               : absl::OkStatus();
}

fs::path ConfigOfRun(const fs::path& folder) { return folder / kConfig; }
fs::path WeightsOfRun(const fs::path& folder) { return folder / kWeights; }

absl::StatusOr<std::string> ListeningAddress(const fs::path& folder) {
  std::error_code ignored;
  bool ended = fs::exists(folder / kSummary, ignored);
  std::string address;
  std::ifstream events(folder / kEvents);
  for (std::string line; std::getline(events, line);) {
    // A line may be half written.
    nlohmann::json event =
        nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!event.is_object()) continue;
    if (event["event"] == "stopped") ended = true;
    if (event["event"] == "listening" && event["address"].is_string())
      address = event["address"];
  }
  if (ended) {
    return absl::FailedPreconditionError(
        absl::StrCat("the run in ", Quoted(folder.string()), " has ended"));
  }
  if (!address.empty()) return address;
  return absl::NotFoundError(
      absl::StrCat("no run in ", Quoted(folder.string()),
                   " is listening; one with actors.count=0 listens only with "
                   "actors.remote_only=true"));
}

}  // namespace tandem::internal
