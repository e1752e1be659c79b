// Learner::Prepare.

#include <ATen/ops/cat.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tandem/accelerator/captured_step.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/collective/texts.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/learner/ask_description.h"
#include "tandem/distributed/wire/identity.h"
#include "tandem/tensordict/files/older_save.h"
#include "tandem/trainers/checkpoint/env_file.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/config_match.h"
#include "tandem/trainers/config/early_limits.h"
#include "tandem/trainers/config/file_names.h"
#include "tandem/trainers/config/new_defaults.h"
#include "tandem/trainers/records/text_files.h"
#include "tandem/trainers/run/env_variants.h"
#include "tandem/trainers/run/learner.h"

namespace tandem::internal {

absl::Status Learner::Prepare() {
  TANDEM_RETURN_IF_ERROR(Together([this] { FindEarlierAttempt(); }));
  TANDEM_ASSIGN_OR_RETURN(const std::string found,
                          BroadcastText(group_, search_.found.string()));
  TANDEM_ASSIGN_OR_RETURN(
      const std::string lost,
      BroadcastText(group_, absl::StrJoin(search_.lost, " ")));
  search_.lost = absl::StrSplit(lost, ' ', absl::SkipEmpty());
  std::optional<Checkpoint> saved;
  TANDEM_RETURN_IF_ERROR(Together([&] {
    if (found.empty()) return;
    saved = Checkpoint::Open(found);
    KeepSavedDefaults(config_, saved->config);
    settings_.job =
        ReadJob(config_, settings_.job.model_id, /*simulates=*/false);
    ReadSlices(config_, settings_);
    settings_.switches.capture = config_.Get("capture", false);
    SetCaptureEnabled(settings_.switches.capture);
    config_.Get("init_from", "");
  }));
  if (!saved) TANDEM_RETURN_IF_ERROR(OpenSource());
  TANDEM_RETURN_IF_ERROR(Describe());
  TANDEM_RETURN_IF_ERROR(Together([this] {
    CheckEarlyLimits(MakeShardEnv(settings_.job, &env_).env->specs(),
                     settings_);
    if (leads() && settings_.learners_simulate)
      CheckEnvVariants(config_, settings_, env_);
  }));
  TANDEM_RETURN_IF_ERROR(Together([&] { Build(saved); }));
  TANDEM_RETURN_IF_ERROR(CheckRanksAlike());
  TANDEM_ASSIGN_OR_RETURN(collector_, DistributedCollector::Create(
                                          settings_.job, settings_.actors,
                                          {.device = settings_.learners.device,
                                           .group = &group_,
                                           .description = &env_}));
  TANDEM_RETURN_IF_ERROR(Together([&] {
    if (saved) Restore(*saved);
  }));
  const bool alike = state_->Align();
  TANDEM_RETURN_IF_ERROR(OpenFolder());
  if (watcher_.on_folder) watcher_.on_folder(out_);
  TANDEM_ASSIGN_OR_RETURN(finishes_together_,
                          RankZerosFlag(group_, watcher_.on_folder != nullptr));
  TANDEM_ASSIGN_OR_RETURN(may_finish_early_,
                          RankZerosFlag(group_, watcher_.on_update != nullptr));
  if (!alike && leads()) {
    log_->OnEvent({.name = "learners_differ",
                   .fields = {{"reason",
                               "in build, CPU, kernels or threads, so the "
                               "result may not repeat"}}});
  }
  return absl::OkStatus();
}

absl::Status Learner::Together(const std::function<void()>& step) {
  return group_.Agree(Catching(step));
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

absl::Status Learner::OpenSource() {
  const auto open = [this](const std::string& path) {
    try {
      source_ = WeightSource::Open(path);
    } catch (...) {
      config_.Refuse("init_from",
                     absl::StrCat("cannot be used: ",
                                  StatusOfCurrentException().message()));
    }
    KeepModelDefaults(config_, source_->model);
    settings_.start.weights = std::move(source_->weights);
  };
  TANDEM_RETURN_IF_ERROR(Together([&] {
    if (leads() && !settings_.start.from.empty()) open(settings_.start.from);
  }));
  TANDEM_ASSIGN_OR_RETURN(
      const std::string folder,
      BroadcastText(group_, source_ ? source_->folder.string() : ""));
  return Together([&] {
    if (!leads() && !folder.empty()) open(folder);
  });
}

// Rank 0's settings decide for all.
absl::Status Learner::Describe() {
  std::string bytes;
  TANDEM_RETURN_IF_ERROR(Together([&] {
    if (leads() && !settings_.learners_simulate) bytes = AskAnActor();
  }));
  TANDEM_ASSIGN_OR_RETURN(bytes, BroadcastText(group_, bytes));

  const bool all_here = settings_.learners_simulate && IsAllOnCpu(settings_);
  TANDEM_ASSIGN_OR_RETURN(
      const std::string evaluator,
      BroadcastText(group_, all_here ? "learner" : "actor"));
  actors_evaluate_ = evaluator == "actor";
  return Together([&] {
    if (!bytes.empty()) {
      env_ = EnvDescription::FromBytes(bytes, settings_.job);
      return;
    }
    try {
      env_ = EnvDescription::Of(settings_.job);
    } catch (...) {
      if (!settings_.actors.remote_only) throw;
      const absl::Status status = StatusOfCurrentException();
      throw StatusError(
          status.code(),
          absl::StrCat(
              status.message(),
              "\nif only the actors can run it, set learners.simulate=false"));
    }
  });
}

std::string Learner::AskAnActor() {
  ActorOptions actors = settings_.actors;
  actors.on_event = nullptr;
  if (!actors.remote_only) {
    actors.devices = EachDevice(actors.devices);
    return AskForDescription(settings_.job, actors,
                             group_.options().local_rank);
  }
  if (folder_ == nullptr) CreateFolder(ToYaml(config_.Given()));
  actors.on_event = [this](const Event& event) {
    OnEarlyEvent(*folder_, watcher_.screen,
                 !settings_.actors.token_file.empty(), event);
  };
  std::string bytes =
      AskForDescription(settings_.job, actors, group_.options().local_rank);
  settings_.actors.listen = actors.listen;
  return bytes;
}

void Learner::CreateFolder(const std::string& config_yaml) {
  const std::filesystem::path video = std::filesystem::path(settings_.out) /
                                      ("video." + settings_.evaluation.video);
  if (!settings_.out.empty() && std::filesystem::exists(video) &&
      !std::filesystem::exists(ConfigOfRun(settings_.out))) {
    config_.Refuse("eval.video",
                   absl::StrCat("would overwrite ", Quoted(video.string())));
  }
  folder_ = OrThrow(RunFolder::Create(
      settings_.out, settings_.job.env_id + "_" + settings_.algorithm,
      config_yaml));
}

void Learner::Build(const std::optional<Checkpoint>& saved) {
  // A longer run keeps the horizon that it began with.
  const int64_t horizon = saved ? saved->config.Get("decay_frames", int64_t{1})
                                : settings_.total_frames;
  state_ = std::make_unique<TrainingState>(
      config_, settings_, env_,
      config_.Get("decay_frames", horizon, {.min = 1}), group_);
  std::vector<Key>& keys = settings_.job.rollout_keys = replica().RolloutKeys();
  if (!keys.empty())
    std::ranges::copy(RewardsAndDones::Keys(), std::back_inserter(keys));
  config_.CheckAllRead();
  if (saved) differences_ = CheckContinues(config_, saved->config);
  // Without these, training from the file repeats the run in a folder of its
  // own.
  std::vector<Args::Entry> resolved = config_.Resolved();
  std::erase_if(resolved, [](const Args::Entry& entry) {
    return entry.name == "out" || entry.name == "resume";
  });
  config_yaml_ = ToYaml(resolved);
  if (leads()) env_file_ = EnvFileOf(env_);
  settings_.start.weights.clear();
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
  state_->Load(saved.learner);
  if (!settings_.curriculum.empty())
    curriculum_.Load(saved.learner.GetNested("curriculum"));
  std::vector<TensorDict> positions;
  std::vector<at::Tensor> episodes;
  for (const TensorDict& part : saved.ranks) {
    positions.push_back(part.GetNested("collector"));
    episodes.push_back(part["episodes"]);
  }
  OrThrow(collector_->Load(positions));
  episodes_.Load(at::cat(episodes));
  const std::vector<ReplayBuffer*> replays = state_->replays();
  const auto each = std::ssize(replica().replays());
  for (int64_t i = group_.rank() * std::ssize(replays);
       ReplayBuffer* replay : replays) {
    saved.LoadReplay(*replay, i / each, slices(), search_.lost, i % each);
    ++i;
  }
  if (!search_.lost.empty()) {
    differences_.push_back(absl::StrCat("the steps in ",
                                        absl::StrJoin(search_.lost, ", "),
                                        " are damaged, and were left out"));
  } else if (saved.manifest.slices == slices()) {
    saved_at_ = saved.folder;
  }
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
  TANDEM_ASSIGN_OR_RETURN(out_, BroadcastText(group_, out_.string()));
  return group_.Agree(leads() ? absl::OkStatus()
                              : CheckSharesFolder(out_, EpochOf(group_)));
}

// Or saving the new ones would fail, at the very end.
void Learner::SetAsideDamagedWeights() {
  const std::filesystem::path weights = WeightsOfRun(out_);
  const absl::Status replaceable =
      Catching([&] { CheckHoldsOnlyASave(weights); });
  if (!absl::IsFailedPrecondition(replaceable)) return;
  log_->OnEvent(
      {.name = "weights_damaged", .fields = {{"path", SetAside(weights)}}});
}

void Learner::ReportSource() {
  if (!source_) return;
  log_->OnSource(std::filesystem::absolute(source_->folder), source_->sha256);
  for (const std::string& misfit : replica().Misfits()) {
    log_->OnEvent(
        {.name = "weight_not_loaded", .fields = {{"reason", misfit}}});
  }
  // Such as the activation, which no shape shows.
  const std::map<std::string, std::string> then = GivenValues(source_->model);
  for (const Args::Entry& entry : config_.Section("model").Resolved()) {
    const std::string now = absl::StrJoin(entry.items, ", ");
    if (!then.contains(entry.name) || then.at(entry.name) == now ||
        entry.name == "code")
      continue;
    log_->OnEvent(
        {.name = "model_differs",
         .fields = {
             {"reason", absl::StrCat("model.", entry.name, " is ", Quoted(now),
                                     ", and was ", Quoted(then.at(entry.name)),
                                     " for the weights of init_from")}}});
  }
}

void Learner::OpenLog() {
  const int64_t frames = FramesIn(updates_);
  if (folder_ == nullptr) {
    CreateFolder(config_yaml_);
  } else {
    TidyCheckpoints(CheckpointsOfRun(folder_->path()), search_);
    OrThrow(folder_->Rewind(config_yaml_, frames));
  }
  out_ = folder_->path();
  OrThrow(folder_->Sign(EpochOf(group_)));
  log_ = std::make_unique<RunLog>(std::move(folder_), settings_, watcher_);
  OrThrow(ReplaceText(out_ / kEnvFile, env_file_));
  interim_ = std::make_unique<InterimEvaluations>(
      config_, settings_.evaluation,
      BestPolicy(out_, frames, settings_.evaluation, {config_yaml_, env_file_}),
      *log_, std::bind_front(&Learner::Evaluate, this));
  if (saved_log_) log_->Load(*saved_log_);
  OrThrow(log_->Start(config_));
  ReportSource();
  for (const auto& [path, reason] : search_.damaged) {
    log_->OnEvent({.name = "checkpoint_damaged",
                   .fields = {{"path", path}, {"reason", reason}}});
  }
  if (!settings_.restarted_after.empty()) {
    log_->OnEvent({.name = "learners_restarted",
                   .fields = {{"reason", settings_.restarted_after}}});
  }
  for (const std::string& reason : replica().StaleNormalisers())
    log_->Warn("stale_normalizer", reason);
  if (!saved_log_) return;
  SetAsideDamagedWeights();
  log_->OnEvent({.name = "resumed",
                 .fields = {{"frames", frames}, {"path", search_.found}}});
  if (const std::optional<std::string> reason =
          EarlyDecay(config_, settings_.total_frames)) {
    log_->Warn("decay_ends_early", *reason);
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

}  // namespace tandem::internal
