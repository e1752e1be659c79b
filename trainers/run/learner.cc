#include "tandem/trainers/run/learner.h"

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <future>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/accelerator/captured_step.h"
#include "tandem/base/process/stop_signal.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/texts.h"
#include "tandem/distributed/learner/round_source.h"
#include "tandem/distributed/wire/identity.h"
#include "tandem/envs/rollouts/info_means.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/trainers/checkpoint/weights_digest.h"
#include "tandem/trainers/records/evaluation_text.h"
#include "tandem/trainers/trained/evaluate_run.h"

namespace tandem::internal {
namespace {

// Of one round.
struct Tally {
  std::vector<Episode> episodes;
  InfoMeans info;
  std::vector<int64_t> lags;
  int64_t bytes = 0;  // Of the unrolls, as they came from actors.
  bool due = false;   // A checkpoint is.
};

Tally Gathered(Group& group, const Tally& own) {
  const TensorDict sent({{"episodes", AsRows(own.episodes)},
                         {"info", BytesAsTensor(own.info.ToBytes())},
                         {"lags", at::tensor(own.lags)},
                         {"bytes", Int64Scalar(own.bytes)},
                         {"due", at::scalar_tensor(own.due, at::kBool)}},
                        {});
  Tally all;
  for (const TensorDict& part : OrThrow(HostGroupOf(group).AllGather(sent))) {
    std::ranges::copy(AsEpisodes(part["episodes"]),
                      std::back_inserter(all.episodes));
    std::ranges::copy(ToVector<int64_t>(part["lags"]),
                      std::back_inserter(all.lags));
    all.info.Add(InfoMeans::FromBytes(TensorAsBytes(part["info"])));
    all.bytes += part["bytes"].item<int64_t>();
    all.due = all.due || part["due"].item<bool>();
  }
  return all;
}

}  // namespace

Learner::Learner(Args config, Settings settings, Group& group, Watcher watcher)
    : config_(std::move(config)),
      settings_(std::move(settings)),
      group_(group),
      watcher_(std::move(watcher)),
      episodes_(ShardsOfRank(group.rank(), group.size(), settings_.job.shards),
                settings_.job.envs_per_shard),
      curriculum_(settings_.curriculum, LagOf(settings_.job)) {
  settings_.actors.on_event = [this](const Event& event) {
    relay_->Send(event);
  };
}

absl::Status Learner::MakeUpdates() {
  if (actors_evaluate_ || FramesIn(updates_) < settings_.total_frames)
    TANDEM_RETURN_IF_ERROR(collector_->Start());
  // A remote actor chooses its own device.
  actors_evaluate_ = actors_evaluate_ || !FactsOf(*collector_).on_cpu;
  const double earlier_s = leads() ? log_->seconds() : 0;
  const Stopwatch training;
  since_saving_ = {};

  // Rank 0 waits longer, so that it can restart a rank that it was only waiting
  // for.
  const double limit_s = settings_.learner_stuck_timeout_s;
  Watchdog watchdog(
      limit_s > 0 && leads() && group_.size() > 1 ? limit_s + 2 : limit_s,
      std::bind_front(&Learner::EndAsStuck, this));
  const auto begin = [&](const std::string& doing) {
    watchdog.Begin(doing);
    if (leads()) log_->progress().Doing(doing);
  };
  while (!finishing_ && FramesIn(updates_) < settings_.total_frames) {
    const std::string number = absl::StrCat(updates_ + 1);
    begin("collecting for update " + number);
    const absl::StatusOr<TensorDict> rollout = NextRound();
    if (!rollout.ok()) {
      begin("stopping");
      collector_->Stop(rollout.status());
      const absl::Status saved = SaveCheckpoint();
      // If the group has failed, that is all there is to say.
      return saved.ok() || !group_.Agree(absl::OkStatus()).ok()
                 ? rollout.status()
                 : Annotate(saved, rollout.status().message());
    }
    begin("in update " + number);
    const Stopwatch updating;
    const Download& on_host = on_host_.emplace(StartDownload(*rollout));
    Metrics metrics = state_->Update({.rollout = *rollout,
                                      .frames_before = FramesIn(updates_),
                                      .frames = FramesIn(updates_ + 1)},
                                     on_host, updates_);
    ReportCaptureFailures();
    const double sharing_s = state_->TakeSharingSeconds();
    spent_.update_s += updating.Seconds() - sharing_s;
    spent_.communicate_s += sharing_s;
    ++updates_;
    if (leads()) ReportExecution();
    if (const std::optional<std::string> cause =
            replica().Divergence(metrics)) {
      FinishCheckpoint().IgnoreError();
      return absl::AbortedError(absl::StrCat(
          "training diverged: ", *cause, " in update ", updates_,
          "; look for NaN in the environment, or lower optimizer.lr"));
    }
    begin("reporting or evaluating update " + number);
    if (Report(on_host.Finish(), std::move(metrics),
               earlier_s + training.Seconds() - evaluating_s_)) {
      begin("saving a checkpoint");
      TANDEM_RETURN_IF_ERROR(StartCheckpoint());
    }
    on_host_.reset();
  }
  begin("saving a checkpoint");
  return SaveCheckpoint();
}

absl::Status Learner::Learn() {
  TANDEM_RETURN_IF_ERROR(MakeUpdates());
  if (actors_evaluate_ && leads()) {
    last_evaluation_ =
        Evaluate(Watched(settings_.evaluation.last, log_->progress()));
  }
  // An actor leaves all its learners when one lets it go.
  TANDEM_RETURN_IF_ERROR(group_.Agree(absl::OkStatus()));
  collector_->Stop();
  return absl::OkStatus();
}

absl::Status Learner::Finish() {
  if (!leads()) return absl::OkStatus();
  relay_->Flush();
  const TensorDict weights = replica().AllWeights();
  TANDEM_RETURN_IF_ERROR(Save(weights, WeightsOfRun(out_)));
  if (!actors_evaluate_) {
    last_evaluation_ =
        Evaluate(Watched(settings_.evaluation.last, log_->progress()));
  }
  if (!last_evaluation_.ok()) {
    return Annotate(
        last_evaluation_.status(),
        "the weights are saved, but the last evaluation has failed");
  }
  for (const std::string& sentence : curriculum_.Unfinished())
    log_->Warn("curriculum_unfinished", sentence);
  const std::optional<int64_t> best_frames =
      interim_->Finish({FramesIn(updates_), *last_evaluation_}, weights);
  return log_->OnFinish(
      {*last_evaluation_, WeightsSha256(weights), best_frames, MakeVideo()});
}

std::string Learner::MakeVideo() {
  if (settings_.evaluation.video.empty()) return "";
  std::string name = "video." + settings_.evaluation.video;
  log_->progress().Doing("recording the video");
  try {
    RecordVideo(TrainedRun(out_), out_ / name);
    return name;
  } catch (...) {
    log_->Warn("video_failed",
               absl::StrCat("there is no video: ",
                            StatusOfCurrentException().message()));
    return "";
  }
}

TensorDict Learner::ForActors() const {
  return curriculum_.Changes().AddedTo(replica().ForActors());
}

void Learner::Fail(const absl::Status& status) {
  if (collector_ != nullptr) collector_->Stop(status);
  writer_.reset();
  if (relay_ != nullptr) relay_->Flush();
  if (log_ != nullptr) log_->OnFailure(status);
}

std::string Learner::HowToGoOn() const {
  if (out_.empty()) return "";
  if (saved_updates_ == 0) return "; there is no checkpoint yet";
  return absl::StrCat("; to go on from frame ", FramesIn(saved_updates_),
                      ", set resume=true and out=", out_.string());
}

void Learner::EndAsStuck(const std::string& doing) {
  const std::string reason =
      absl::StrCat("rank ", group_.rank(), " is stuck ", doing,
                   ", past learners.stuck_timeout_s (",
                   settings_.learner_stuck_timeout_s, " s)");
  std::fprintf(stderr, "tandem: %s\n", reason.c_str());
  // The file system may be what is stuck.
  const std::future<void> told = std::async(std::launch::async, [&] {
    if (leads())
      log_->OnEvent({.name = "learner_stuck", .fields = {{"reason", reason}}});
    group_.Abandon(reason);
  });
  told.wait_for(std::chrono::seconds(1));
  GiveUp(1);
}

absl::StatusOr<TensorDict> Learner::NextRound() {
  const Stopwatch publishing;
  OrThrow(collector_->Publish(ForActors()));
  spent_.communicate_s += publishing.Seconds();
  const Stopwatch waiting;
  absl::StatusOr<TensorDict> rollout = collector_->Next();
  spent_.wait_s += waiting.Seconds();
  return rollout;
}

Download Learner::StartDownload(const TensorDict& rollout) const {
  if (settings_.learners.device.is_cpu()) return Download(rollout);
  std::vector<Key> wanted = RewardsAndDones::Keys();
  std::ranges::copy(replica().host_keys(), std::back_inserter(wanted));
  return Download(rollout.Select(wanted, /*strict=*/false));
}

bool Learner::Passed(int64_t frames) const {
  return frames > 0 &&
         FramesIn(updates_) / frames > FramesIn(updates_ - 1) / frames;
}

void Learner::ReportExecution() {
  const std::optional<std::vector<GeneralPath>> paths =
      replica().GeneralPaths();
  if (paths && std::exchange(general_paths_, paths) != paths)
    log_->OnExecution(FactsOf(*collector_).general, *paths);
}

void Learner::ReportCaptureFailures() {
  for (const std::string& reason : TakeCaptureFailures()) {
    if (not_captured_.insert(reason).second)
      relay_->Send({.name = "capture_failed", .fields = {{"reason", reason}}});
  }
}

absl::StatusOr<Evaluation> Learner::Evaluate(const EvaluationOptions& options) {
  if (actors_evaluate_)
    return EvaluateOnActor(*collector_, replica().ForActors(), options);
  return Catching(
      [&] { return absl::StatusOr<Evaluation>(replica().Evaluate(options)); });
}

std::optional<RunLog::Score> Learner::EvaluateOnTheWay() {
  if (Passed(settings_.evaluation.every_frames)) {
    const Stopwatch watch;
    interim_->Begin(FramesIn(updates_), replica().AllWeights());
    spent_.evaluate_s = watch.Seconds();
    evaluating_s_ += spent_.evaluate_s;
  }
  return interim_->Take();
}

bool Learner::Report(const TensorDict& rollout, Metrics metrics,
                     double seconds) {
  const CheckpointSettings& wanted = settings_.checkpoints;
  Tally tally = {
      .episodes = episodes_.Add(rollout, collector_->origins()),
      .bytes = BytesOfRound(*collector_),
      // The next one reports the failure of the last.
      .due = (writer_ != nullptr && writer_->has_failed()) ||
             Passed(wanted.every_frames) ||
             (wanted.every_s > 0 && since_saving_.Seconds() >= wanted.every_s)};
  for (const UnrollOrigin& origin : collector_->origins())
    tally.lags.push_back(origin.lag);
  for (const InfoMeans& info : InfoOfRound(*collector_)) tally.info.Add(info);
  if (group_.size() > 1) {
    const Stopwatch gathering;
    tally = Gathered(group_, tally);
    spent_.communicate_s += gathering.Seconds();
  }
  metrics.merge(curriculum_.Values());
  const std::vector<Event> changes = curriculum_.Count(
      FramesIn(updates_ - 1), FramesIn(updates_), tally.episodes, tally.info);
  if (leads()) {
    for (const Event& event : changes) log_->OnEvent(event);
    std::optional<RunLog::Score> score = EvaluateOnTheWay();
    metrics["lag_mean"] =
        static_cast<double>(std::reduce(tally.lags.begin(), tally.lags.end())) /
        static_cast<double>(tally.lags.size());
    metrics["lag_max"] = static_cast<double>(std::ranges::max(tally.lags));
    finishing_ = OrThrow(log_->OnUpdate({.frames = FramesIn(updates_),
                                         .seconds = seconds,
                                         .episodes = std::move(tally.episodes),
                                         .info = std::move(tally.info),
                                         .metrics = std::move(metrics),
                                         .unroll_bytes = tally.bytes,
                                         .spent = std::exchange(spent_, {}),
                                         .score = std::move(score)}));
  }
  if (may_finish_early_ && group_.size() > 1)
    finishing_ = OrThrow(RankZerosFlag(group_, finishing_));
  return tally.due;
}

absl::Status Learner::StartCheckpoint() {
  TANDEM_RETURN_IF_ERROR(FinishCheckpoint());
  if (updates_ == saved_updates_) return absl::OkStatus();
  // So that the log, which is saved, has counted every actor.
  relay_->Flush();
  CheckpointContents contents = {
      .manifest = Manifest{.updates = updates_,
                           .frames = FramesIn(updates_),
                           .learners = group_.size(),
                           .platform = ThisPlatform(settings_.learners.device),
                           .slices = slices()},
      .config_yaml = config_yaml_,
      .env_file = env_file_,
      .learner =
          leads() ? replica().Save().Set("log", log_->Save()) : TensorDict(),
      .own = {{{"collector", OrThrow(collector_->Save())},
               {"episodes", episodes_.Save()}},
              {}},
      .replays = state_->replays(),
      .replays_each = std::ssize(replica().replays()),
      .earlier = saved_at_};
  if (leads() && !settings_.curriculum.empty())
    contents.learner.Set("curriculum", curriculum_.Save());
  writer_ = std::make_unique<CheckpointWriter>(
      group_, CheckpointsOfRun(out_), std::move(contents),
      settings_.checkpoints.keep,
      [this, frames = FramesIn(updates_)](const std::filesystem::path& path) {
        log_->OnEvent({.name = "checkpoint",
                       .fields = {{"frames", frames}, {"path", path}}});
      });
  since_saving_ = {};
  return absl::OkStatus();
}

absl::Status Learner::FinishCheckpoint() {
  const std::unique_ptr<CheckpointWriter> writer = std::move(writer_);
  if (writer == nullptr) return absl::OkStatus();
  TANDEM_ASSIGN_OR_RETURN(saved_at_, writer->Finish());
  saved_updates_ = writer->manifest().updates;
  return absl::OkStatus();
}

absl::Status Learner::SaveCheckpoint() {
  TANDEM_RETURN_IF_ERROR(StartCheckpoint());
  return FinishCheckpoint();
}

}  // namespace tandem::internal
