#ifndef TANDEM_TRAINERS_RUN_LEARNER_H_
#define TANDEM_TRAINERS_RUN_LEARNER_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tandem/base/args.h"
#include "tandem/base/deadline.h"
#include "tandem/base/process/watchdog.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/trainers/checkpoint/checkpoint_writer.h"
#include "tandem/trainers/checkpoint/checkpoints.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/interim/interim_evaluations.h"
#include "tandem/trainers/records/run_log.h"
#include "tandem/trainers/replica/training_state.h"
#include "tandem/trainers/run/curriculum.h"
#include "tandem/trainers/run/event_relay.h"
#include "tandem/trainers/run/shard_episodes.h"
#include "tandem/trainers/trained/weight_source.h"

namespace tandem::internal {

// One rank's part in a run. A failure that a method returns is the same on all
// ranks, and one that it throws is this rank's own.
class Learner {
 public:
  // `group` must outlive it.
  Learner(Args config, Settings settings, Group& group, Watcher watcher);

  // Builds all that the config could be wrong about, and only then writes to
  // the run's folder; but an actor that is to describe the environment may
  // need the folder to find this learner.
  absl::Status Prepare();

  // Ends with a checkpoint, unless it is the update that fails.
  absl::Status Learn();

  // These two need no other rank. On rank 0, the first saves the weights and
  // evaluates them.
  absl::Status Finish();
  void Fail(const absl::Status& status);

  // Whether the other ranks are to wait for Finish on rank 0.
  bool finishes_together() const { return finishes_together_; }

  // Both are empty until it has got so far. The second is where actors dial it.
  const std::filesystem::path& folder() const { return out_; }
  std::string address() const {
    return collector_ == nullptr ? "" : collector_->address();
  }

  // A clause for the user of a run that is cut short. Empty until the run has
  // a folder.
  std::string HowToGoOn() const;

 private:
  bool leads() const { return group_.rank() == 0; }
  int64_t FramesIn(int64_t updates) const {
    const Job& job = settings_.job;
    return updates * job.shards * job.envs_per_shard * job.unroll_length;
  }
  int64_t slices() const { return settings_.slices.value_or(group_.size()); }
  const Replica& replica() const { return state_->replica(); }
  // These are in learner_start.cc.
  absl::Status Together(const std::function<void()>& step);

  void FindEarlierAttempt();
  absl::Status OpenSource();
  absl::Status Describe();
  std::string AskAnActor();
  void Build(const std::optional<Checkpoint>& saved);
  absl::Status CheckRanksAlike();
  void Restore(const Checkpoint& saved);
  absl::Status OpenFolder();
  void CreateFolder(const std::string& config_yaml);
  void SetAsideDamagedWeights();
  void OpenLog();
  void ReportSource();

  absl::Status MakeUpdates();
  void EndAsStuck(const std::string& doing);
  absl::StatusOr<TensorDict> NextRound();
  // Of what the host reads in a round.
  Download StartDownload(const TensorDict& rollout) const;
  // Whether the last update has passed a multiple of `frames`, of which 0 has
  // none.
  bool Passed(int64_t frames) const;
  absl::StatusOr<Evaluation> Evaluate(const EvaluationOptions& options);
  std::optional<RunLog::Score> EvaluateOnTheWay();
  // Returns the name of its file, or nothing.
  std::string MakeVideo();
  // Not copies.
  TensorDict ForActors() const;
  void ReportExecution();
  void ReportCaptureFailures();
  // Returns whether any rank finds a checkpoint due.
  bool Report(const TensorDict& rollout, Metrics metrics, double seconds);
  // The first waits for any earlier one. The second waits until there is none
  // under way.
  absl::Status StartCheckpoint();
  absl::Status FinishCheckpoint();
  absl::Status SaveCheckpoint();

  Args config_;
  Settings settings_;
  Group& group_;
  Watcher watcher_;
  // These three follow rank 0's watcher.
  bool finishes_together_ = false;
  bool may_finish_early_ = false;
  bool finishing_ = false;
  std::string config_yaml_;
  std::string env_file_;
  std::optional<WeightSource> source_;
  std::filesystem::path out_;
  EnvDescription env_;
  bool actors_evaluate_ = false;
  std::set<std::string> not_captured_;
  // Of the update, as last reported.
  std::optional<std::vector<GeneralPath>> general_paths_;

  // Rank 0's.
  std::unique_ptr<RunFolder> folder_;  // Until the log has it.
  CheckpointSearch search_;
  std::vector<std::string> differences_;
  std::optional<TensorDict> saved_log_;
  std::unique_ptr<RunLog> log_;
  std::unique_ptr<InterimEvaluations> interim_;
  // If actors evaluate, that is before they are let go.
  absl::StatusOr<Evaluation> last_evaluation_;

  int64_t updates_ = 0;
  int64_t saved_updates_ = 0;
  Stopwatch since_saving_;
  // The last checkpoint of these learners.
  std::filesystem::path saved_at_;
  // Since the last update was reported.
  TimeUse spent_;
  double evaluating_s_ = 0;
  std::unique_ptr<TrainingState> state_;
  ShardEpisodes episodes_;
  Curriculum curriculum_;
  // Of the current round. If a GPU fails, freeing it may end the process, so it
  // must outlast the report of that.
  std::optional<Download> on_host_;
  // Last, since they report to the log.
  std::unique_ptr<EventRelay> relay_;
  std::unique_ptr<DistributedCollector> collector_;
  std::unique_ptr<CheckpointWriter> writer_;  // Of the one under way.
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_LEARNER_H_
