#ifndef TANDEM_TRAINERS_RUN_FOLDER_H_
#define TANDEM_TRAINERS_RUN_FOLDER_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace tandem::internal {

// A flat JSON object. A number that is not finite is written as null.
using Record = std::vector<
    std::pair<std::string, std::variant<int64_t, double, std::string>>>;

// The files of one run; docs/training.md describes them. Thread-safe.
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

  const std::filesystem::path& path() const { return path_; }

  // Each line reaches the kernel before the call returns.
  absl::Status AppendMetrics(const Record& record);
  absl::Status AppendEvent(const Record& record);

  // The file appears whole or not at all.
  absl::Status WriteSummary(const Record& record);

 private:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

// Where the run in `folder` has its resolved config, and its final weights.
std::filesystem::path ConfigOfRun(const std::filesystem::path& folder);
std::filesystem::path WeightsOfRun(const std::filesystem::path& folder);

// The HOST:PORT on which the run in `folder` listens. NotFound if it has not
// said yet, and FailedPrecondition if it has ended.
absl::StatusOr<std::string> ListeningAddress(
    const std::filesystem::path& folder);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_FOLDER_H_
