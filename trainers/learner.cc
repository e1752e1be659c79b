#include "tandem/trainers/learner.h"

#include <ATen/ops/atleast_1d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/collective/texts.h"
#include "tandem/distributed/identity.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/config_file.h"
#include "tandem/trainers/config_match.h"
#include "tandem/trainers/weights_digest.h"

namespace tandem::internal {
namespace {

int64_t FramesIn(const Job& job, int64_t updates) {
  return updates * job.shards * job.envs_per_shard * job.unroll_length;
}

}  // namespace

Learner::Learner(Args config, Settings settings, Group& group)
    : config_(std::move(config)),
      settings_(std::move(settings)),
      group_(group),
      episodes_(ShardsOfRank(group.rank(), group.size(), settings_.job.shards),
                settings_.job.envs_per_shard) {
  settings_.actors.on_event = [this](const Event& event) {
    relay_->Send(event);
  };
}

absl::Status Learner::Prepare() {
  TANDEM_RETURN_IF_ERROR(Together([this] { FindEarlierAttempt(); }));
  TANDEM_ASSIGN_OR_RETURN(const std::string found,
                          BroadcastText(group_, search_.found));
  std::optional<Checkpoint> saved;
  TANDEM_RETURN_IF_ERROR(Together([&] {
    if (!found.empty()) saved = Checkpoint::Open(found);
    Build(saved);
  }));
  TANDEM_RETURN_IF_ERROR(CheckRanksAlike());
  TANDEM_ASSIGN_OR_RETURN(
      collector_, DistributedCollector::Create(
                      settings_.job, settings_.actors,
                      {.device = settings_.learners.device, .group = &group_}));
  TANDEM_RETURN_IF_ERROR(Together([&] {
    if (saved) Restore(*saved);
  }));
  const bool alike = trainee_->Align();
  TANDEM_RETURN_IF_ERROR(OpenFolder());
  if (!alike && leads()) {
    log_->OnEvent({.name = "learners_differ",
                   .fields = {{"reason",
                               "in build, CPU, kernels or threads, so the "
                               "result may not repeat"}}});
  }
  return absl::OkStatus();
}

absl::Status Learner::Learn() {
  const Job& job = settings_.job;
  if (FramesIn(job, updates_) < settings_.total_frames)
    TANDEM_RETURN_IF_ERROR(collector_->Start());
  const double earlier_s = leads() ? log_->seconds() : 0;
  const Stopwatch training;
  since_saving_ = {};
  while (FramesIn(job, updates_) < settings_.total_frames) {
    const absl::StatusOr<TensorDict> rollout = NextRound();
    if (!rollout.ok()) {
      collector_->Stop(rollout.status());
      const absl::Status saved = SaveCheckpoint();
      // If the group has failed, that is all there is to say.
      return saved.ok() || !group_.Agree(absl::OkStatus()).ok()
                 ? rollout.status()
                 : Annotate(saved, rollout.status().message());
    }
    Metrics metrics =
        trainee_->Update(*rollout, updates_, FramesIn(job, updates_));
    ++updates_;
    if (const std::optional<std::string> cause =
            trainee_->Divergence(metrics)) {
      return absl::AbortedError(absl::StrCat(
          "training diverged: ", *cause, " in update ", updates_,
          "; look for NaN in the environment, or lower optimizer.lr"));
    }
    if (Report(*rollout, std::move(metrics), earlier_s + training.Seconds()))
      TANDEM_RETURN_IF_ERROR(SaveCheckpoint());
  }
  TANDEM_RETURN_IF_ERROR(SaveCheckpoint());
  collector_->Stop();
  return absl::OkStatus();
}

absl::Status Learner::Finish() {
  if (!leads()) return absl::OkStatus();
  relay_->Flush();
  const TensorDict weights = trainee_->AllWeights();
  TANDEM_RETURN_IF_ERROR(Save(weights, WeightsOfRun(out_)));
  return log_->OnFinish(trainee_->Evaluate(), WeightsSha256(weights));
}

void Learner::Fail(const absl::Status& status) {
  if (collector_ != nullptr) collector_->Stop(status);
  if (relay_ != nullptr) relay_->Flush();
  if (log_ != nullptr) log_->OnFailure(status);
}

absl::Status Learner::Together(const std::function<void()>& step) {
  return group_.Agree(Catching([&] {
    step();
    return absl::OkStatus();
  }));
}

void Learner::FindEarlierAttempt() {
  if (!leads() || !settings_.resume) return;
  folder_ = OrThrow(RunFolder::Reopen(settings_.out));
  if (folder_ == nullptr) return;
  search_ = FindCheckpoint(CheckpointsOfRun(settings_.out));
  if (search_.found.empty() &&
      std::filesystem::exists(WeightsOfRun(settings_.out))) {
    config_.Refuse("out",
                   "holds the weights of a finished run, but no checkpoint to "
                   "resume from");
  }
}

void Learner::Build(const std::optional<Checkpoint>& saved) {
  // A longer run keeps the horizon that it began with.
  const int64_t horizon = saved ? saved->config.Get("decay_frames", int64_t{1})
                                : settings_.total_frames;
  trainee_ = std::make_unique<Trainee>(
      config_, settings_, config_.Get("decay_frames", horizon, {.min = 1}),
      group_);
  config_.CheckAllRead();
  if (saved) differences_ = CheckContinues(config_, saved->config);
  // Without these, training from the file repeats the run in a folder of its
  // own.
  std::vector<Args::Entry> resolved = config_.Resolved();
  std::erase_if(resolved, [](const Args::Entry& entry) {
    return entry.name == "out" || entry.name == "resume";
  });
  config_yaml_ = ToYaml(resolved);
}

absl::Status Learner::CheckRanksAlike() {
  const std::string own = CommonPart(config_);
  TANDEM_ASSIGN_OR_RETURN(const std::string first, BroadcastText(group_, own));
  if (own == first) return group_.Agree(absl::OkStatus());
  const size_t differs = std::ranges::mismatch(own, first).in1 - own.begin();
  // The start of that line.
  const size_t start = own.substr(0, differs).rfind('\n') + 1;
  const auto line = [start](const std::string& text) {
    return Quoted(text.substr(start, text.find('\n', start) - start));
  };
  return group_.Agree(absl::InvalidArgumentError(
      absl::StrCat("its config has ", line(own), " where that of rank 0 has ",
                   line(first))));
}

void Learner::Restore(const Checkpoint& saved) {
  trainee_->Load(saved.learner);
  std::vector<TensorDict> positions;
  std::vector<at::Tensor> episodes;
  for (const TensorDict& part : saved.ranks) {
    positions.push_back(part.GetNested("collector"));
    episodes.push_back(part["episodes"]);
  }
  OrThrow(collector_->Load(positions));
  episodes_.Load(at::cat(episodes));
  updates_ = saved_updates_ = saved.manifest.updates;
  saved_log_ = saved.learner.GetNested("log").Clone();
  if (const std::string platform = ThisPlatform(settings_.learners.device);
      platform != saved.manifest.platform) {
    differences_.push_back(absl::StrCat("this learner has ", platform,
                                        ", and the checkpoint's had ",
                                        saved.manifest.platform));
  }
}

absl::Status Learner::OpenFolder() {
  TANDEM_RETURN_IF_ERROR(Together([this] {
    if (leads()) OpenLog();
    relay_ = std::make_unique<EventRelay>(
        group_, [this](const Event& event) { log_->OnEvent(event); });
  }));
  TANDEM_ASSIGN_OR_RETURN(out_, BroadcastText(group_, out_));
  return group_.Agree(leads() ? absl::OkStatus()
                              : CheckSharesFolder(out_, group_.epoch()));
}

void Learner::OpenLog() {
  const int64_t frames = FramesIn(settings_.job, updates_);
  if (folder_ == nullptr) {
    folder_ = OrThrow(RunFolder::Create(
        settings_.out, settings_.job.env_id + "_" + settings_.algorithm,
        config_yaml_));
  } else {
    TidyCheckpoints(CheckpointsOfRun(folder_->path()), search_);
    OrThrow(folder_->Rewind(config_yaml_, frames));
  }
  out_ = folder_->path();
  OrThrow(folder_->Sign(group_.epoch()));
  log_ = std::make_unique<RunLog>(std::move(folder_), settings_);
  for (const auto& [path, reason] : search_.damaged) {
    log_->OnEvent({.name = "checkpoint_damaged",
                   .fields = {{"path", path}, {"reason", reason}}});
  }
  if (!saved_log_) return;
  log_->Load(*saved_log_);
  log_->OnEvent({.name = "resumed",
                 .fields = {{"frames", frames}, {"path", search_.found}}});
  if (const std::optional<std::string> reason =
          EarlyDecay(config_, settings_.total_frames)) {
    log_->OnEvent(
        {.name = "decay_ends_early", .fields = {{"reason", *reason}}});
  }
  for (const std::string& difference : differences_) {
    log_->OnEvent(
        {.name = "resume_differs",
         .fields = {
             {"reason",
              difference +
                  ", so the result may differ from an unbroken run's"}}});
  }
}

absl::StatusOr<TensorDict> Learner::NextRound() {
  OrThrow(collector_->Publish(trainee_->ForActors()));
  return collector_->Next();
}

bool Learner::Report(const TensorDict& rollout, Metrics metrics,
                     double seconds) {
  const CheckpointSettings& wanted = settings_.checkpoints;
  const int64_t frames = FramesIn(settings_.job, updates_);
  const bool due =
      (wanted.every_frames > 0 &&
       frames / wanted.every_frames >
           FramesIn(settings_.job, updates_ - 1) / wanted.every_frames) ||
      (wanted.every_s > 0 && since_saving_.Seconds() >= wanted.every_s);
  std::vector<int64_t> lags;
  for (const UnrollOrigin& origin : collector_->origins())
    lags.push_back(origin.lag);
  const TensorDict own(
      {{"episodes", episodes_.Add(rollout, collector_->origins())},
       {"lags", at::tensor(lags)},
       {"due", at::scalar_tensor(due, at::kBool)}},
      {});

  const std::vector<TensorDict> all =
      group_.size() == 1 ? std::vector{own} : OrThrow(group_.AllGather(own));
  const auto joined = [&](const char* key) {
    std::vector<at::Tensor> parts(all.size());
    std::ranges::transform(all, parts.begin(), [&](const TensorDict& part) {
      return at::atleast_1d(part[key]);
    });
    return at::cat(parts);
  };
  if (leads()) {
    const at::Tensor lag = joined("lags").to(at::kDouble);
    metrics["lag_mean"] = lag.mean().item<double>();
    metrics["lag_max"] = lag.max().item<double>();
    OrThrow(log_->OnUpdate({.frames = frames,
                            .seconds = seconds,
                            .episodes = AsEpisodes(joined("episodes")),
                            .metrics = std::move(metrics)}));
  }
  return joined("due").any().item<bool>();
}

absl::Status Learner::SaveCheckpoint() {
  if (updates_ == saved_updates_) return absl::OkStatus();
  // It has the counts of actors.
  relay_->Flush();
  const Manifest manifest = {
      .updates = updates_,
      .frames = FramesIn(settings_.job, updates_),
      .learners = group_.size(),
      .platform = ThisPlatform(settings_.learners.device)};
  const TensorDict own({{"collector", OrThrow(collector_->Save())},
                        {"episodes", episodes_.Save()}},
                       {});
  TANDEM_ASSIGN_OR_RETURN(
      const std::filesystem::path path,
      WriteCheckpoint(
          group_, CheckpointsOfRun(out_), manifest, config_yaml_,
          leads() ? trainee_->Save().Set("log", log_->Save()) : TensorDict(),
          own, settings_.checkpoints.keep));
  saved_updates_ = updates_;
  since_saving_ = {};
  if (leads()) {
    log_->OnEvent({.name = "checkpoint",
                   .fields = {{"frames", manifest.frames}, {"path", path}}});
  }
  return absl::OkStatus();
}

}  // namespace tandem::internal
