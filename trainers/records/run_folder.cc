#include "tandem/trainers/records/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstring>
#include <fstream>
#include <system_error>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"
#include "tandem/base/deadline.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/trainers/config/file_names.h"
#include "tandem/trainers/records/tensorboard.h"
#include "tandem/trainers/records/text_files.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfig = "config.yaml";
constexpr const char* kMetrics = "metrics.jsonl";
constexpr const char* kEvents = "events.jsonl";
constexpr const char* kSummaryFile = "summary.json";
constexpr const char* kWeights = "weights";
constexpr const char* kCheckpoints = "checkpoints";
constexpr const char* kTensorBoard = "tensorboard";
constexpr const char* kLock = ".tandem-lock";
constexpr double kVisibleSeconds = 70;

// Other programs use the same names for their files. A copy of a run may lack
// the hidden one.
bool HoldsRun(const fs::path& folder) {
  std::error_code ignored;
  const auto is_checkpoint = [&](const fs::directory_entry& entry) {
    return fs::exists(entry.path() / "rank-0/collector/meta.json", ignored);
  };
  return fs::exists(folder / kLock, ignored) ||
         std::ranges::any_of(
             fs::directory_iterator(folder / kCheckpoints, ignored),
             is_checkpoint);
}

std::string FreshName(std::string_view label, int attempt) {
  std::string name(label.substr(0, 100));
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '-'; }, '_');
  absl::StrAppend(&name, absl::FormatTime("_%Y%m%d-%H%M%S", absl::Now(),
                                          absl::LocalTimeZone()));
  return attempt == 1 ? name : absl::StrCat(name, "_", attempt);
}

double UnixSeconds() {
  return absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch());
}

std::vector<std::pair<std::string, float>> ScalarsIn(const Record& record) {
  std::vector<std::pair<std::string, float>> scalars;
  for (const auto& [name, value] : record) {
    const auto* number = std::get_if<double>(&value);
    if (number != nullptr && std::isfinite(*number))
      scalars.emplace_back(name, *number);
  }
  return scalars;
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
    std::unique_ptr<RunFolder> made(new RunFolder(folder));
    absl::Status status = made->Claim(config_yaml);
    if (status.ok()) return made;
    if (!absl::IsAlreadyExists(status)) return status;
    if (!out.empty() || attempt == kMaxAttempts) {
      return absl::InvalidArgumentError(
          HoldsRun(folder)
              ? Quoted(folder.string()) +
                    " already holds a run; choose another out, or go on with "
                    "resume=true"
              : absl::StrCat("a run would overwrite ", Quoted(status.message()),
                             "; move it, or choose another out"));
    }
  }
}

absl::StatusOr<std::unique_ptr<RunFolder>> RunFolder::Reopen(
    const std::string& out) {
  std::unique_ptr<RunFolder> folder(new RunFolder(out));
  if (!HoldsRun(out)) return nullptr;
  const absl::Status status = folder->Lock();
  if (absl::IsAlreadyExists(status)) {
    return absl::InvalidArgumentError(
        absl::StrCat("another job is running in ", Quoted(out)));
  }
  TANDEM_RETURN_IF_ERROR(status);
  return folder;
}

RunFolder::~RunFolder() {
  if (lock_ >= 0) close(lock_);
}

absl::Status RunFolder::Lock() {
  lock_ = open((path_ / kLock).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) return FileError("write", path_ / kLock, std::strerror(errno));
  // Where the file system has no locks, running is better than refusing.
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return absl::AlreadyExistsError((path_ / kLock).string());
  return absl::OkStatus();
}

absl::Status RunFolder::Claim(std::string_view config_yaml) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) {
    return absl::InvalidArgumentError(
        FileError("make the run folder", path_, error.message()).message());
  }
  for (const char* name : {kConfig, kMetrics, kEvents, kSummaryFile, kWeights,
                           kCheckpoints, kReportFile, kTensorBoard, kEnvFile}) {
    if (fs::exists(fs::symlink_status(path_ / name, error)))
      return absl::AlreadyExistsError((path_ / name).string());
  }
  TANDEM_RETURN_IF_ERROR(Lock());
  TANDEM_RETURN_IF_ERROR(WriteText(path_ / kConfig, O_EXCL, config_yaml));
  TANDEM_RETURN_IF_ERROR(WriteText(path_ / kMetrics, O_APPEND, ""));
  TANDEM_RETURN_IF_ERROR(WriteText(path_ / kEvents, O_APPEND, ""));
  return StartEventFile(0);
}

absl::Status RunFolder::StartEventFile(int64_t first_frames) {
  std::error_code ignored;
  fs::create_directory(path_ / kTensorBoard, ignored);
  // TensorBoard reads them in the order of their names, which the clocks of
  // several machines could not be trusted with.
  for (int attempt = 1;; ++attempt) {
    event_file_ = path_ / kTensorBoard /
                  absl::StrFormat("events.out.tfevents.%06d", attempt);
    absl::Status status = WriteText(
        event_file_, O_EXCL, EventFileStart(UnixSeconds(), first_frames));
    if (!absl::IsAlreadyExists(status)) return status;
  }
}

absl::Status RunFolder::Rewind(std::string_view config_yaml, int64_t frames) {
  TANDEM_RETURN_IF_ERROR(ReplaceText(path_ / kConfig, config_yaml));
  for (const char* name : {kSummaryFile, kReportFile}) {
    if (unlink((path_ / name).c_str()) != 0 && errno != ENOENT)
      return FileError("remove", path_ / name, std::strerror(errno));
  }
  TANDEM_RETURN_IF_ERROR(StartEventFile(frames + 1));
  TANDEM_RETURN_IF_ERROR(KeepRecords(
      path_ / kEvents, [](const nlohmann::json& /*event*/) { return true; }));
  return KeepRecords(path_ / kMetrics, [&](const nlohmann::json& line) {
    return line.contains("frames") && line["frames"] <= frames;
  });
}

absl::Status RunFolder::Sign(std::string_view epoch) {
  if (pwrite(lock_, epoch.data(), epoch.size(), 0) == std::ssize(epoch) &&
      fdatasync(lock_) == 0) {
    return absl::OkStatus();
  }
  return FileError("write", path_ / kLock, std::strerror(errno));
}

absl::Status CheckSharesFolder(const fs::path& folder, std::string_view epoch) {
  // A network file system may remember for a while that there was no such file.
  for (const Deadline deadline(kVisibleSeconds); !deadline.Passed();
       std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    std::string signature;
    if (std::ifstream(folder / kLock) >> signature && signature == epoch)
      return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat(Quoted(folder.string()),
                   " is not the folder that rank 0 has; all learners need out "
                   "on a file system that they share"));
}

absl::Status RunFolder::AppendHyperparameters(
    int64_t frames, const std::map<std::string, std::string>& values) {
  return scalars_.Append(event_file_,
                         HyperparametersEvent(UnixSeconds(), frames, values));
}

absl::Status RunFolder::AppendScalars(int64_t frames, const Record& record) {
  // People clear their plots by removing the files.
  if (access(event_file_.c_str(), F_OK) != 0)
    TANDEM_RETURN_IF_ERROR(StartEventFile(frames));
  return scalars_.Append(
      event_file_, ScalarsEvent(UnixSeconds(), frames, ScalarsIn(record)));
}

absl::Status RunFolder::AppendMetrics(int64_t frames, const Record& record) {
  TANDEM_RETURN_IF_ERROR(AppendScalars(frames, record));
  return metrics_.Append(path_ / kMetrics, RecordAsJson(record, -1));
}

absl::Status RunFolder::AppendEvent(const Record& record) {
  return WriteText(path_ / kEvents, O_APPEND, RecordAsJson(record, -1));
}

absl::Status RunFolder::WriteSummary(const Record& record) {
  return ReplaceText(path_ / kSummaryFile, RecordAsJson(record, 2));
}

absl::Status RunFolder::WriteReport(ReportParts parts) {
  std::ifstream config(path_ / kConfig);
  parts.config_yaml.assign(std::istreambuf_iterator(config), {});
  std::ifstream metrics(path_ / kMetrics);
  return ReplaceText(path_ / kReportFile, RenderReport(parts, metrics));
}

fs::path SummaryOfRun(const fs::path& folder) { return folder / kSummaryFile; }
fs::path MetricsOfRun(const fs::path& folder) { return folder / kMetrics; }
fs::path BestOfRun(const fs::path& folder) { return folder / "best"; }
fs::path ConfigOfRun(const fs::path& folder) { return folder / kConfig; }
bool IsConfigOfRun(const std::filesystem::path& file) {
  std::error_code ignored;
  return file.filename() == kConfig &&
         (std::filesystem::exists(file.parent_path() / kMetrics, ignored) ||
          IsBestPolicy(file.parent_path()));
}

fs::path CheckpointsOfRun(const fs::path& folder) {
  return folder / kCheckpoints;
}

fs::path WeightsOfRun(const fs::path& folder) { return folder / kWeights; }

absl::StatusOr<std::string> ListeningAddress(const fs::path& folder) {
  std::error_code ignored;
  if (fs::exists(folder / kSummaryFile, ignored)) {
    return absl::AlreadyExistsError(
        absl::StrCat("the run in ", Quoted(folder.string()), " has ended"));
  }
  std::string address;
  std::ifstream events(folder / kEvents);
  for (std::string line; std::getline(events, line);) {
    // A line may be half written.
    nlohmann::json event =
        nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!event.is_object()) continue;
    if (event["event"] == "stopped") address.clear();
    if (event["event"] == "listening" && event["address"].is_string())
      address = event["address"];
  }

  if (!address.empty()) return address;
  return absl::NotFoundError(
      absl::StrCat("no run in ", Quoted(folder.string()),
                   " is listening; one with actors.count=0 listens only with "
                   "actors.remote_only=true"));
}

bool IsBestPolicy(const fs::path& folder) {
  return ReadJsonObject(SummaryOfRun(folder)).contains("best_by");
}

}  // namespace tandem::internal
