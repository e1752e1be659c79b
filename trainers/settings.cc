#include "tandem/trainers/settings.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/distributed/net/address.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/gym/gym_env.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/modules/model.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal {
namespace {

constexpr Args::Range kThreads = {.min = 1, .max = Job::kMaxThreads};
constexpr Args::Range kSeconds = {.min = ActorOptions::kMinTimeoutSeconds,
                                  .max = ActorOptions::kMaxTimeoutSeconds};

// A transform without options may be given by its id alone, which this spells
// out.
Args TransformList(Args config) {
  const std::string name = "env.transforms";
  for (const Args::Entry& entry : config.Given()) {
    const std::string_view rest = absl::StripPrefix(entry.name, name + ".");
    const bool whole = entry.name == name;
    if (!whole && (rest == entry.name || entry.is_list ||
                   !std::ranges::all_of(rest, absl::ascii_isdigit))) {
      continue;
    }
    config.Set({.name = entry.name});
    for (size_t i = 0; i < entry.items.size(); ++i) {
      config.Set({.name = whole ? absl::StrCat(name, ".", i, ".id")
                                : entry.name + ".id",
                  .items = {entry.items[i]},
                  .place = entry.place});
    }
  }
  return config.Section(name);
}

void ReadWorkers(const Args& config, Job& job) {
  const auto most = static_cast<double>(
      std::min(job.envs_per_shard, BatchedEnv::kMaxWorkers));
  job.env_workers =
      config.Get("env.workers", job.env_workers, {.min = 0, .max = most});
  const std::vector<std::string> kinds = {"serial", "thread", "process"};
  job.env_worker_kind = static_cast<WorkerKind>(
      std::ranges::find(kinds,
                        config.Choose("env.worker_kind", kinds, "thread")) -
      kinds.begin());
  job.env_worker_timeout_s =
      config.Get("env.worker_timeout_s", job.env_worker_timeout_s, kSeconds);
}

void ReadJob(const Args& config, Job& job) {
  const auto is_gym = [](const Args::Entry& entry) {
    return entry.name == "env.id" && !entry.items.empty() &&
           entry.items.front().starts_with(kGymPrefix);
  };
  job.env_id = std::ranges::any_of(config.Given(), is_gym)
                   ? config.Get("env.id", "")
                   : config.Choose("env.id", EnvIds());
  job.env_device = ReadDevice(config, "env.device", job.env_device).str();
  job.env_args = config.Section("env.args");
  job.shards =
      config.Get("env.shards", job.shards, {.min = 1, .max = Job::kMaxShards});
  job.envs_per_shard = config.Get("env.envs_per_shard", job.envs_per_shard,
                                  {.min = 1, .max = Job::kMaxEnvsPerShard});
  ReadWorkers(config, job);
  job.env_transforms = TransformList(config);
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
