#ifndef TANDEM_TRAINERS_RECORDS_RUN_FOLDER_H_
#define TANDEM_TRAINERS_RECORDS_RUN_FOLDER_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/trainers/records/record.h"
#include "tandem/trainers/records/report.h"
#include "tandem/trainers/records/text_files.h"

namespace tandem::internal {

// The files of one run; docs/training.md describes them. While this lives, no
// other job can have the folder. Thread-safe.
class RunFolder {
 public:
  // Of the folder's layout, and written to summary.json.
  static constexpr int64_t kFormatVersion = 1;

  // Makes the folder and writes the config. If `out` is empty, the folder is a
  // fresh one under runs/, named after `label` and the time. One that holds any
  // file of a run is InvalidArgument, also when two runs race for it.
  static absl::StatusOr<std::unique_ptr<RunFolder>> Create(
      const std::string& out, std::string_view label,
      std::string_view config_yaml);

  // For a run that is resumed, and without changing anything. Null if the
  // folder holds none. InvalidArgument if another job has it.
  static absl::StatusOr<std::unique_ptr<RunFolder>> Reopen(
      const std::string& out);

  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  // Replaces the config, and drops the summary, the report and the metrics from
  // beyond `frames`.
  absl::Status Rewind(std::string_view config_yaml, int64_t frames);

  // For CheckSharesFolder.
  absl::Status Sign(std::string_view epoch);

  const std::filesystem::path& path() const { return path_; }

  // Each line reaches the kernel before the call returns.
  // Metrics also go to TensorBoard's file.
  absl::Status AppendMetrics(int64_t frames, const Record& record);
  // These two go only there.
  absl::Status AppendScalars(int64_t frames, const Record& record);
  absl::Status AppendHyperparameters(
      int64_t frames, const std::map<std::string, std::string>& values);
  absl::Status AppendEvent(const Record& record);

  // These files appear whole or not at all. The report gets the folder's
  // config.
  absl::Status WriteSummary(const Record& record);
  absl::Status WriteReport(ReportParts parts);

 private:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  absl::Status Lock();
  absl::Status Claim(std::string_view config_yaml);
  absl::Status StartEventFile(int64_t first_frames);

  std::filesystem::path path_;
  std::filesystem::path event_file_;
  // For AppendMetrics, which one thread calls.
  Appender metrics_;
  Appender scalars_;
  // The kernel lets go of it however this process ends.
  int lock_ = -1;
};

// Whether this process sees the folder that rank 0 has signed.
absl::Status CheckSharesFolder(const std::filesystem::path& folder,
                               std::string_view epoch);

// Where the run in `folder` has its resolved config, its checkpoints, its final
// weights, its summary, its metrics and its best policy.
std::filesystem::path ConfigOfRun(const std::filesystem::path& folder);
std::filesystem::path CheckpointsOfRun(const std::filesystem::path& folder);
std::filesystem::path WeightsOfRun(const std::filesystem::path& folder);
std::filesystem::path SummaryOfRun(const std::filesystem::path& folder);
std::filesystem::path MetricsOfRun(const std::filesystem::path& folder);
std::filesystem::path BestOfRun(const std::filesystem::path& folder);

// Whether the file is the config in the folder of a run.
bool IsConfigOfRun(const std::filesystem::path& file);

// The HOST:PORT on which the run in `folder` listens. NotFound if it has not
// said yet or has stopped, and AlreadyExists if it has its summary.
absl::StatusOr<std::string> ListeningAddress(
    const std::filesystem::path& folder);

// Whether the folder holds a run's best policy.
bool IsBestPolicy(const std::filesystem::path& folder);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_RUN_FOLDER_H_
