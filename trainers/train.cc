#include "tandem/trainers/train.h"

#include <ATen/Parallel.h>

#include <cmath>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/deadline.h"
#include "tandem/base/heap.h"
#include "tandem/base/status.h"
#include "tandem/base/streams.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/distributed/shard_runner.h"
#include "tandem/envs/episode_tracker.h"
#include "tandem/envs/evaluate.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/global_generator.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config_file.h"
#include "tandem/trainers/run_log.h"
#include "tandem/trainers/settings.h"
#include "tandem/trainers/weights_digest.h"

namespace tandem::internal {
namespace {

absl::Status CheckFinite(const Metrics& metrics, int64_t update) {
  for (const auto& [name, value] : metrics) {
    if (std::isfinite(value)) continue;
    return absl::AbortedError(absl::StrCat(
        "training diverged: ", name, " is ", value, " in update ", update + 1,
        "; look for NaN in the environment, or lower optimizer.lr"));
  }
  return absl::OkStatus();
}

class Learner {
 public:
  Learner(const Args& config, const std::function<bool()>& interrupted)
      : config_(config),
        settings_(ReadSettings(config)),
        check_interrupted_([interrupted] {
          if (interrupted()) throw std::runtime_error("interrupted");
        }) {
    settings_.actors.cancelled = interrupted;
    settings_.actors.on_event = [this](const Event& event) {
      log_->OnEvent(event);
    };
    settings_.evaluation.before_step = check_interrupted_;
  }

  // Builds all that the config could be wrong about, and only then the run's
  // folder.
  absl::Status Prepare() {
    KeepFreedMemory();
    SetKernelsEnabled(settings_.kernels);
    at::set_num_threads(settings_.learner_threads);
    EnvSpecs specs;
    {
      const ShardEnv sample = MakeShardEnv(job());
      specs = sample.env->specs();
      transforms_ = sample.transforms;
    }
    model_ = MakeModel(job().model_id, specs, job().model_args,
                       StreamOf(job().seed, Stream::kInitialisation));
    algorithm_ = Algorithms().Find(settings_.algorithm)(
        {.specs = specs,
         .model = model_,
         .config = config_,
         .frames_per_update = FramesPerUpdate(),
         .decay_frames = settings_.decay_frames,
         .check_interrupted = check_interrupted_});
    config_.CheckAllRead();
    TANDEM_ASSIGN_OR_RETURN(
        collector_, DistributedCollector::Create(job(), settings_.actors));

    // Without `out`, so that training from this file repeats the run in a
    // folder of its own.
    std::vector<Args::Entry> resolved = config_.Resolved();
    std::erase_if(resolved,
                  [](const Args::Entry& entry) { return entry.name == "out"; });
    TANDEM_ASSIGN_OR_RETURN(
        auto folder, RunFolder::Create(settings_.out,
                                       job().env_id + "_" + settings_.algorithm,
                                       ToYaml(resolved)));
    log_ = std::make_unique<RunLog>(std::move(folder), settings_);
    return absl::OkStatus();
  }

  absl::Status Run() {
    TANDEM_RETURN_IF_ERROR(Learn());
    collector_->Stop();

    TensorDict weights =
        TensorDict().Set("policy", ActingWeights(*model_.policy, *transforms_));
    if (model_.value != nullptr) weights.Set("value", Weights(*model_.value));
    TANDEM_RETURN_IF_ERROR(Save(weights, WeightsOfRun(log_->folder())));
    const std::string digest = WeightsSha256(weights);
    auto [env, transforms] = MakeShardEnv(job());
    transforms->Statistics().UpdateInPlace(transforms_->Statistics());
    return log_->OnFinish(Evaluate(*Primed(std::move(env), model_.policy),
                                   model_.policy, settings_.evaluation,
                                   StreamOf(job().seed, Stream::kEvaluation)),
                          digest);
  }

  void LogFailure(const absl::Status& status) {
    collector_->Stop(status);
    log_->OnFailure(status);
  }

 private:
  const Job& job() const { return settings_.job; }

  int64_t FramesPerUpdate() const {
    return job().shards * job().envs_per_shard * job().unroll_length;
  }

  absl::Status Learn() {
    TANDEM_RETURN_IF_ERROR(collector_->Start());
    const Stopwatch training;
    EpisodeTracker tracker(job().shards * job().envs_per_shard);
    for (int64_t update = 0, frames = 0; frames < settings_.total_frames;
         ++update) {
      TANDEM_RETURN_IF_ERROR(
          collector_->Publish(ActingWeights(*model_.policy, *transforms_)));
      TANDEM_ASSIGN_OR_RETURN(const TensorDict rollout, collector_->Next());
      for (const int64_t shard : collector_->restarted_shards()) {
        for (int64_t i = 0; i < job().envs_per_shard; ++i)
          tracker.Abandon(shard * job().envs_per_shard + i);
      }
      RunLog::Update report = {.episodes = tracker.Add(rollout)};

      Rng rng = StreamOf(job().seed, Stream::kUpdate).Fork(update);
      const ScopedSeed seed(rng.Split());
      transforms_->Learn(rollout, Alone);
      report.metrics = algorithm_->Update(rollout, frames, rng);
      TANDEM_RETURN_IF_ERROR(CheckFinite(report.metrics, update));

      frames += FramesPerUpdate();
      report.frames = frames;
      report.seconds = training.Seconds();
      TANDEM_RETURN_IF_ERROR(log_->OnUpdate(report));
    }
    return absl::OkStatus();
  }

  Args config_;
  Settings settings_;
  std::function<void()> check_interrupted_;
  Model model_;
  // It serves no environment, and only keeps the statistics.
  TransformPtr transforms_;
  std::unique_ptr<Algorithm> algorithm_;
  std::unique_ptr<RunLog> log_;
  // Last, since it reports to the log.
  std::unique_ptr<DistributedCollector> collector_;
};

}  // namespace

absl::Status Train(const Args& config,
                   const std::function<bool()>& interrupted) {
  return Catching([&]() -> absl::Status {
    Learner learner(config, interrupted);
    TANDEM_RETURN_IF_ERROR(learner.Prepare());
    const absl::Status status = Catching([&] { return learner.Run(); });
    if (status.ok()) return absl::OkStatus();
    // Whatever the cause, it is no longer a bad config.
    absl::Status failure = interrupted() ? absl::CancelledError("interrupted")
                                         : absl::AbortedError(status.message());
    learner.LogFailure(failure);
    return failure;
  });
}

}  // namespace tandem::internal
