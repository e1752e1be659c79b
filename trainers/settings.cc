#include "tandem/trainers/settings.h"

#include "absl/strings/str_cat.h"
#include "tandem/distributed/net/address.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/model.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal {
namespace {

constexpr Args::Range kThreads = {.min = 1, .max = Job::kMaxThreads};
constexpr Args::Range kSeconds = {.min = ActorOptions::kMinTimeoutSeconds,
                                  .max = ActorOptions::kMaxTimeoutSeconds};

void ReadJob(const Args& config, Job& job) {
  job.env_id = config.Choose("env.id", EnvIds());
  job.env_args = config.Section("env.args");
  job.shards =
      config.Get("env.shards", job.shards, {.min = 1, .max = Job::kMaxShards});
  job.envs_per_shard = config.Get("env.envs_per_shard", job.envs_per_shard,
                                  {.min = 1, .max = Job::kMaxEnvsPerShard});
  job.unroll_length = config.Get("unroll_length", job.unroll_length,
                                 {.min = 1, .max = Job::kMaxUnrollLength});
  job.model_id = config.Choose("model.id", ModelIds(), job.model_id);
  job.model_args = config.Section("model.args");
  config.Choose("schedule.mode", {"sync"}, "sync");
  job.lag =
      config.Get("schedule.lag", job.lag, {.min = 0, .max = Job::kMaxLag});
  job.actor_threads = config.Get("actors.threads", job.actor_threads, kThreads);
}

void ReadActors(const Args& config, ActorOptions& actors) {
  actors.count =
      config.Get("count", 1, {.min = 0, .max = ActorOptions::kMaxCount});
  actors.remote_only = config.Get("remote_only", actors.remote_only);
  actors.listen = config.Get("listen", actors.listen);
  if (const absl::StatusOr<Address> address =
          Address::ParseLoopback(actors.listen);
      !address.ok()) {
    config.Refuse("listen",
                  absl::StrCat("cannot be used: ", address.status().message()));
  }
  actors.timeout_s = config.Get("timeout_s", actors.timeout_s, kSeconds);
  actors.start_timeout_s =
      config.Get("start_timeout_s", actors.start_timeout_s, kSeconds);
  actors.step_timeout_s =
      config.Get("step_timeout_s", actors.step_timeout_s, kSeconds);
}

}  // namespace

Settings ReadSettings(const Args& config) {
  Settings settings;
  settings.out = config.Get("out", "");
  settings.algorithm = config.Choose("algorithm", Algorithms().Ids(), "ppo");
  settings.job.seed = config.Get("seed", uint64_t{0});
  settings.total_frames =
      config.Get("total_frames", int64_t{1'000'000}, {.min = 1, .max = 1e18});
  settings.decay_frames =
      config.Get("decay_frames", settings.total_frames, {.min = 1});
  settings.kernels = config.Get("kernels", true);
  ReadJob(config, settings.job);
  ReadActors(config.Section("actors"), settings.actors);
  settings.learner_threads = config.Get("learners.threads", 1, kThreads);
  settings.evaluation.episodes = config.Get(
      "eval.episodes", settings.evaluation.episodes, {.min = 1, .max = 1e7});
  settings.evaluation.max_steps =
      config.Get("eval.max_steps", settings.evaluation.max_steps, {.min = 1});
  settings.log_every_updates =
      config.Get("log.every_updates", int64_t{1}, {.min = 1});
  return settings;
}

}  // namespace tandem::internal
