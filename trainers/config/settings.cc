#include "tandem/trainers/config/settings.h"

#include <algorithm>
#include <exception>
#include <iterator>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/base/interpreter.h"
#include "tandem/base/paths.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/learner/admission.h"
#include "tandem/distributed/learner/job_limits.h"
#include "tandem/distributed/net/address.h"
#include "tandem/distributed/net/token.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/modules/model.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config/early_limits.h"
#include "tandem/trainers/config/peek.h"

namespace tandem::internal {
namespace {

constexpr Args::Range kThreads = {.min = 1, .max = kMaxThreads};
constexpr Args::Range kSeconds = {.min = kMinTimeoutSeconds,
                                  .max = kMaxTimeoutSeconds};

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

std::string ChooseId(const Args& config, const std::string& name,
                     const std::vector<std::string>& ids,
                     std::optional<std::string_view> fallback = std::nullopt) {
  return IsPythonCode(Peek(config, name, ""))
             ? config.Get(name, "")
             : config.Choose(name, ids, fallback);
}

void ReadWorkers(const Args& config, Job& job) {
  const auto most =
      static_cast<double>(std::min(job.envs_per_shard, kMaxWorkers));
  job.env_workers =
      config.Get("env.workers", job.env_workers, {.min = 0, .max = most});
  // Threads would share the interpreter, and torch's generator.
  if (job.env_workers > 0 && IsPythonCode(job.env_id)) {
    config.Refuse(
        "env.workers",
        "must be 0 for a batched simulator; use more env.shards and actors");
  }
  const std::vector<std::string> kinds = {"serial", "thread", "process"};
  job.env_worker_kind = static_cast<WorkerKind>(
      std::ranges::find(kinds,
                        config.Choose("env.worker_kind", kinds, "thread")) -
      kinds.begin());
  job.env_worker_timeout_s =
      config.Get("env.worker_timeout_s", job.env_worker_timeout_s, kSeconds);
}

// Runs `check`, and blames this key for what it throws.
template <typename Check>
auto Checked(const Args& config, std::string_view name, Check check) {
  try {
    return check();
  } catch (const std::exception& error) {
    config.Refuse(name, absl::StrCat("cannot be used: ", error.what()));
  }
}

std::vector<std::string> ReadDevices(const Args& config) {
  std::vector<std::string> names = config.GetTexts("devices");
  if (names.empty()) names = {"cpu"};
  config.MarkRead({.name = "devices", .items = names, .is_list = true});
  return names;
}

at::Device EnvDevice(const Args& config) {
  const std::string name = config.Get("env.device", "cpu");
  try {
    return {name};
  } catch (const c10::Error& /*error*/) {
    config.Refuse("env.device",
                  absl::StrCat("is ", Quoted(name),
                               ", and this program has no such device"));
  }
}

bool ReadLearnersSimulate(const Args& config, const ActorOptions& actors) {
  const bool collect = actors.count == 0 && !actors.remote_only;
  if (config.Get("learners.simulate", "auto") == "auto")
    return collect || EnvDevice(config).is_cpu();
  const bool simulate = config.Get("learners.simulate", true);
  if (collect && !simulate) {
    config.Refuse("learners.simulate",
                  "cannot be false while actors.count is 0, since the learner "
                  "then collects");
  }
  return simulate;
}

void ReadLearners(const Args& config, std::optional<int> child_rank,
                  Settings& settings) {
  GroupOptions& learners = settings.learners;
  learners.interface = config.Get("interface", "");
  if (!learners.interface.empty()) {
    Checked(config, "interface",
            [&] { OrThrow(AddressOfInterface(learners.interface)); });
  }
  learners.timeout_s = config.Get("timeout_s", learners.timeout_s, kSeconds);
  learners.start_timeout_s =
      config.Get("start_timeout_s", learners.start_timeout_s, kSeconds);
  // A shell that `srun --pty` has started inherits the variables of a rank.
  const bool alone = ParseInteger(Peek(config, "count", "")) == 1;
  if (!child_rank && !alone) learners = OrThrow(FromLauncher(learners));
  settings.launched = learners.size > 1;
  const int count =
      config.Get("count", learners.size, {.min = 1, .max = kMaxGroupSize});

  if (settings.launched && count != learners.size) {
    config.Refuse("count",
                  absl::StrCat("is ", count, ", but the launcher has started ",
                               learners.size));
  }
  if (count > settings.job.shards) {
    config.Refuse(
        "count",
        absl::StrCat(
            "is ", count,
            ", and each learner needs a shard of its own, but env.shards is ",
            settings.job.shards));
  }
  learners.size = count;
  if (child_rank) learners.rank = learners.local_rank = *child_rank;
  const std::vector<std::string> named = ReadDevices(config);
  // Under a launcher, the other names may be of other machines' GPUs.
  std::vector<std::string> devices;
  for (const std::string& name : named) {
    std::ranges::copy(
        absl::StrContains(name, ':')
            ? std::vector{name}
            : Checked(config, "devices", [&] { return EachDevice({name}); }),
        std::back_inserter(devices));
  }
  const auto device_of = [&](int local_rank) {
    return Checked(config, "devices", [&] {
      return FindDevice(devices[local_rank % devices.size()]);
    });
  };
  learners.device = device_of(learners.local_rank);
  const bool all_cuda = std::ranges::all_of(
      devices,
      [](const std::string& name) { return name.starts_with("cuda"); });
  if (count > 1 && learners.device.is_cuda() && !all_cuda)
    config.Refuse("devices", "must be all CUDA devices or none");
  // Under a launcher, CUDA_VISIBLE_DEVICES may give each rank its own cuda:0.
  if (!settings.launched && all_cuda &&
      std::ssize(std::set(devices.begin(), devices.end())) < count) {
    config.Refuse(
        "devices",
        "must name a GPU for each learner, since NCCL cannot share one");
  }
  // Before they are started.
  for (int child = 1; child < count && !settings.launched; ++child)
    device_of(child);
  settings.learner_restarts = config.Get("restarts", 0, {.min = 0});
  settings.learner_stuck_timeout_s =
      config.Get("stuck_timeout_s", 0.0, {.min = 0, .max = kSeconds.max});
  settings.learner_threads = config.Get("threads", 1, kThreads);
}

void ReadCheckpoints(const Args& config, CheckpointSettings& checkpoints) {
  checkpoints.every_frames =
      config.Get("every_frames", checkpoints.every_frames, {.min = 0});
  checkpoints.every_s = config.Get("every_s", checkpoints.every_s, {.min = 0});
  checkpoints.keep = config.Get("keep", checkpoints.keep, {.min = 1});
  checkpoints.grace_s = config.Get("grace_s", checkpoints.grace_s,
                                   {.min = 0, .max = kSeconds.max});
}

std::optional<Address> ReadPrometheus(const Args& config, int local_rank) {
  const std::string name = "log.prometheus";
  const std::string given = config.Get(name, "");
  if (given.empty()) return std::nullopt;
  Address address = Checked(config, name, [&] {
    return OrThrow(
        Address::Parse(ParseInteger(given) ? "127.0.0.1:" + given : given));
  });
  if (address.port + local_rank > UINT16_MAX) {
    config.Refuse(name,
                  absl::StrCat("leaves no port for local rank ", local_rank));
  }
  if (address.port != 0) address.port += local_rank;
  return address;
}

void ReadActors(const Args& config, ActorOptions& actors) {
  actors.count = config.Get("count", 1, {.min = 0, .max = kMaxLocalActors});
  actors.remote_only = config.Get("remote_only", actors.remote_only);
  actors.min_count =
      config.Get("min_count", actors.min_count, {.min = 1, .max = kMaxShards});
  actors.devices = ReadDevices(config);
  for (const std::string& name : actors.devices) {
    if (!actors.remote_only)
      Checked(config, "devices", [&] { FindDevice(name); });
  }
  if (config.Choose("transport", {"tcp", "collective"}, "tcp") ==
      "collective") {
    actors.transport = ActorTransport::kCollective;
  }
  actors.token_file = ReadPath(config, "token_file");
  if (!actors.token_file.empty()) {
    Checked(config, "token_file",
            [&] { OrThrow(ReadToken(actors.token_file)); });
  }
  actors.insecure = config.Get("insecure", actors.insecure);
  actors.allow_other_builds =
      config.Get("allow_other_builds", actors.allow_other_builds);
  actors.listen = config.Get("listen", actors.listen);
  Checked(config, "listen", [&] { OrThrow(ListenAddress(actors)); });
  actors.advertise = config.Get("advertise", "");
  actors.timeout_s = config.Get("timeout_s", actors.timeout_s, kSeconds);
  actors.start_timeout_s =
      config.Get("start_timeout_s", actors.start_timeout_s, kSeconds);
  actors.step_timeout_s =
      config.Get("step_timeout_s", actors.step_timeout_s, kSeconds);
}

}  // namespace

Job ReadJob(const Args& config, std::string_view default_model,
            bool simulates) {
  Job job = {.seed = config.Get("seed", uint64_t{0})};
  job.env_id = NamesPythonEnv(config) ? config.Get("env.id", "")
                                      : ChooseId(config, "env.id", EnvIds());
  job.env_device = (simulates ? ReadDevice(config, "env.device", job.env_device)
                              : EnvDevice(config))
                       .str();
  job.env_args = config.Section("env.args");
  job.env_python = config.Section("env.python");
  job.env_info_sums = config.GetTexts("env.info_sums");
  job.env_reserved_names =
      config.Get("env.reserved_names", job.env_reserved_names);
  job.shards =
      config.Get("env.shards", job.shards, {.min = 1, .max = kMaxShards});
  job.envs_per_shard = config.Get("env.envs_per_shard", job.envs_per_shard,
                                  {.min = 1, .max = kMaxEnvsPerShard});
  ReadWorkers(config, job);
  job.env_transforms = TransformList(config);
  job.unroll_length = config.Get("unroll_length", job.unroll_length,
                                 {.min = 1, .max = kMaxUnrollLength});
  job.model_id = ChooseId(config, "model.id", ModelIds(), default_model);
  job.model_args = config.Section("model");
  job.agents = config.Section("agents");
  // Reading it would cost a PettingZoo environment time at each step.
  if (job.env_id.starts_with(kPettingZooPrefix) &&
      Peek(config, "agents.critic", "") != "state" &&
      Peek(config, "env.python.state", "").empty())
    job.env_python.Set({.name = "state", .items = {"false"}});
  job.mode = config.Choose("schedule.mode", {"sync", "async"}, "sync") == "sync"
                 ? ScheduleMode::kSync
                 : ScheduleMode::kAsync;
  job.lag = config.Get("schedule.lag", job.lag, {.min = 0, .max = kMaxLag});
  job.max_lag =
      config.Get("schedule.max_lag", job.max_lag, {.min = 0, .max = kMaxLag});
  job.device_inference = true;
  job.actor_threads = config.Get("actors.threads", job.actor_threads, kThreads);
  return job;
}

std::string ReadAlgorithm(const Args& config) {
  return ChooseId(config, "algorithm", AlgorithmIds(), "ppo");
}

Precision ReadPrecision(const Args& config) {
  const std::vector<std::string> names = PrecisionNames();
  return static_cast<Precision>(
      std::ranges::find(names,
                        config.Choose("precision", names, names.front())) -
      names.begin());
}

EvaluationSettings ReadEvaluation(const Args& config) {
  constexpr Args::Range kEpisodes = {.min = 1, .max = 1e7};
  EvaluationSettings settings;
  EvaluationOptions& last = settings.last;
  EvaluationOptions& interim = settings.interim;
  last.episodes = config.Get("eval.episodes", last.episodes, kEpisodes);
  interim.max_steps = last.max_steps =
      config.Get("eval.max_steps", last.max_steps, {.min = 1});
  interim.info_sums = last.info_sums = config.GetTexts("env.info_sums");
  settings.every_frames =
      config.Get("eval.every_frames", settings.every_frames, {.min = 0});
  interim.episodes =
      config.Get("eval.interim_episodes", interim.episodes, kEpisodes);
  interim.sample = last.sample = config.Get("eval.sample", last.sample);
  const Args env_args = config.Section("eval.env_args");
  interim.env_args = last.env_args = env_args.Given();
  for (const Args::Entry& entry : last.env_args) env_args.MarkRead(entry);
  settings.in_background =
      config.Get("eval.background", settings.in_background);
  settings.best_by = config.Get("eval.best_by", settings.best_by);
  if (settings.best_by != "return" && !settings.best_by.starts_with("info/"))
    config.Refuse("eval.best_by", "must be return, or info/NAME");
  settings.lowest_is_best = config.Choose("eval.best_is", {"highest", "lowest"},
                                          "highest") == "lowest";
  settings.video =
      config.Choose("eval.video", {"none", "gif", "mp4", "webm"}, "none");
  if (settings.video == "none") settings.video.clear();
  return settings;
}

std::optional<SelfPlaySettings> ReadSelfPlay(const Args& config,
                                             int64_t decay_frames) {
  const Args section = config.Section("self_play");
  SelfPlaySettings settings = {
      .pool = section.Get("pool_size", int64_t{0}, {.min = 0, .max = 256})};
  if (settings.pool == 0) {
    for (const Args::Entry& entry : section.Given()) {
      if (entry.name != "pool_size" && !section.GetTexts(entry.name).empty()) {
        section.Refuse(entry.name,
                       "needs self_play.pool_size, the number of earlier "
                       "versions to keep");
      }
    }
    return std::nullopt;
  }
  settings.every_frames = section.Get(
      "every_frames", std::max<int64_t>(decay_frames / 50, 1), {.min = 1});
  settings.latest =
      section.Get("latest_fraction", settings.latest, {.min = 0, .max = 1});
  settings.by_hardness =
      section.Choose("sampler", {"uniform", "hard"}, "uniform") == "hard";
  return settings;
}

void ReadSlices(const Args& config, Settings& settings) {
  const std::string name = "learners.slices";
  const int slices = config.Get(name, 0, {.min = 0, .max = kMaxGroupSize});
  if (slices == 0) return;
  if (slices % settings.learners.size != 0) {
    config.Refuse(name, absl::StrCat("is ", slices, ", which the job's ",
                                     settings.learners.size,
                                     " learners cannot share equally"));
  }
  if (slices > settings.job.shards) {
    config.Refuse(
        name,
        absl::StrCat(
            "is ", slices,
            ", and each slice needs a shard of its own, but env.shards is ",
            settings.job.shards));
  }
  settings.slices = slices;
}

Settings ReadSettings(const Args& config, std::optional<int> child_rank) {
  Settings settings;
  settings.out = ReadPath(config, "out");
  settings.algorithm = ReadAlgorithm(config);

  settings.total_frames =
      config.Get("total_frames", int64_t{1'000'000}, {.min = 1, .max = 1e18});
  settings.resume = config.Get("resume", false);
  if (settings.resume && settings.out.empty())
    config.Refuse("resume", "needs out, the folder of the run");
  settings.switches.deterministic = config.Get("deterministic", false);
  settings.switches.kernels = config.Get("kernels", true);
  settings.switches.precision = ReadPrecision(config);
  settings.switches.capture = config.Get("capture", false);
  settings.start.from = ReadPath(config, "init_from");
  settings.start.partial = config.Get("init_partial", settings.start.partial);
  settings.start.frozen = config.GetTexts("freeze");
  settings.curriculum = ReadCurriculum(config);
  const std::string model = FindAlgorithm(settings.algorithm).model;
  settings.job = ReadJob(config, model, /*simulates=*/false);
  ReadActors(config.Section("actors"), settings.actors);
  settings.learners_simulate = ReadLearnersSimulate(config, settings.actors);
  if (settings.learners_simulate || !settings.actors.remote_only)
    ReadDevice(config, "env.device", "cpu");
  ReadLearners(config.Section("learners"), child_rank, settings);
  ReadSlices(config, settings);
  settings.prometheus = ReadPrometheus(config, settings.learners.local_rank);
  ReadCheckpoints(config.Section("checkpoint"), settings.checkpoints);
  settings.evaluation = ReadEvaluation(config);
  if (!settings.learners_simulate && (settings.evaluation.in_background ||
                                      !settings.evaluation.video.empty())) {
    config.Refuse(
        settings.evaluation.in_background ? "eval.background" : "eval.video",
        "needs the environment on the learner's machine, so "
        "learners.simulate=true");
  }
  settings.log_every_updates =
      config.Get("log.every_updates", int64_t{1}, {.min = 1});
  CheckEarlyLimits(config, settings);
  return settings;
}

bool IsAllOnCpu(const Settings& settings) {
  const auto is_cpu = [](const std::string& name) {
    return name.starts_with("cpu");
  };
  return settings.learners.device.is_cpu() && is_cpu(settings.job.env_device) &&
         std::ranges::all_of(settings.actors.devices, is_cpu);
}

}  // namespace tandem::internal
