#ifndef TANDEM_TRAINERS_RECORDS_RUN_LOG_H_
#define TANDEM_TRAINERS_RECORDS_RUN_LOG_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/envs/rollouts/episode_tracker.h"
#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/envs/rollouts/info_means.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/records/episode_totals.h"
#include "tandem/trainers/records/progress.h"
#include "tandem/trainers/records/report.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/records/watcher.h"

namespace tandem::internal {

// Reports a run, to its folder and to its watcher. OnEvent may be called from
// any thread, and the rest from one.
class RunLog {
 public:
  // Of the policy as it was after so many frames.
  struct Score {
    int64_t frames = 0;
    Evaluation evaluation;
  };

  // What a run has come to.
  struct Outcome {
    Evaluation evaluation;
    std::string weights_sha256;
    // Where the best policy is from, if one is kept.
    std::optional<int64_t> best_frames;
    // The name of a file in the folder, if there is one.
    std::string video;
  };

  struct Update {
    int64_t frames = 0;  // So far.
    double seconds = 0;  // Since training began.
    std::vector<Episode> episodes;
    InfoMeans info;
    Metrics metrics;
    int64_t unroll_bytes = 0;
    TimeUse spent;
    std::optional<Score> score;
  };

  RunLog(std::unique_ptr<RunFolder> folder, const Settings& settings,
         const Watcher& watcher);

  Progress& progress() { return progress_; }

  // Of training, up to the last update.
  double seconds() const { return seconds_; }

  // Its counts and means, for a checkpoint.
  TensorDict Save();
  void Load(const TensorDict& state);

  // Once it has any earlier state: gives TensorBoard the config, and keeps the
  // report up to date from now on.
  absl::Status Start(const Args& config);

  // For a run that starts from the weights in this folder, which have this
  // hash.
  void OnSource(const std::string& path, const std::string& sha256);

  // An event with a reason, which the summary and the report repeat.
  void Warn(const std::string& name, const std::string& reason);

  // If the event cannot be written, the next of the other calls fails.
  void OnEvent(const Event& event);

  // Likewise, for what is not on a fast path in collecting and in updates.
  void OnExecution(const std::vector<GeneralPath>& collect,
                   const std::vector<GeneralPath>& update);

  // Returns whether the watcher wants the run to finish.
  absl::StatusOr<bool> OnUpdate(const Update& update);

  // For one that has come after the last update.
  absl::Status OnScore(const Score& score);

  absl::Status OnFinish(const Outcome& outcome);

  // The run ends with a report, but without a summary. Telling the user is left
  // to the caller.
  void OnFailure(const absl::Status& status);

 private:
  // Of some updates in a row.
  struct Totals {
    EpisodeTotals episodes;
    InfoMeans info;
    Metrics metrics;  // The newest of each.
    TimeUse spent;

    void Add(const Update& update);
  };

  Record LineFor(const Totals& totals, const std::optional<Score>& score) const;
  double RecentReturn() const;
  // With the facts that all have.
  absl::Status WriteReport(ReportParts parts);
  double RefreshReport();
  Record SummaryOf(const Outcome& outcome) const;

  std::unique_ptr<RunFolder> folder_;
  std::string title_;
  int64_t total_frames_;
  int64_t every_updates_;
  bool awaits_actors_;
  bool needs_token_;
  Topology topology_;
  // Whether the last evaluation differs from training only in its actions.
  bool evaluates_greedily_;
  Progress progress_;
  std::function<Watcher::Reply(const Record&)> on_update_;
  std::shared_ptr<MetricsServer> metrics_server_;  // May be null.

  int64_t updates_ = 0;
  std::atomic<int64_t> frames_ = 0;
  std::atomic<double> seconds_ = 0;
  std::string source_;
  std::string source_sha256_;
  // Since the run was started or resumed.
  int64_t first_frames_ = 0;
  int64_t unroll_bytes_ = 0;
  Totals unlogged_;  // Since the last line of metrics.
  // Those of env.info_sums that no episode has had.
  std::vector<std::string> unseen_sums_;
  std::deque<double> recent_returns_;

  std::mutex mutex_;
  int64_t actors_joined_ = 0;  // Guarded by mutex_.
  int64_t actors_lost_ = 0;    // Guarded by mutex_.
  int64_t actors_ = 0;         // Guarded by mutex_. Those that are there now.
  absl::Status event_status_;  // Guarded by mutex_.
  std::vector<std::string> warnings_;  // Guarded by mutex_.

  std::optional<Ticker> refresher_;
};

// Its name, and NAME=VALUE for each field.
std::string LineOf(const Event& event);

// As RunLog::OnEvent, for a run that has a folder and no log yet.
void OnEarlyEvent(RunFolder& folder, const Screen& screen, bool needs_token,
                  const Event& event);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_RUN_LOG_H_
