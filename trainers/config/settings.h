#ifndef TANDEM_TRAINERS_CONFIG_SETTINGS_H_
#define TANDEM_TRAINERS_CONFIG_SETTINGS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/accelerator/precision.h"
#include "tandem/base/args.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/collective/group_options.h"
#include "tandem/distributed/device/switches.h"
#include "tandem/distributed/job.h"
#include "tandem/distributed/net/address.h"
#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/trainers/config/curriculum_settings.h"

namespace tandem::internal {

struct CheckpointSettings {
  // 0 is never.
  int64_t every_frames = 0;
  double every_s = 600;
  int keep = 3;
  // Below the 30 s that Slurm and Kubernetes leave between SIGTERM and SIGKILL.
  double grace_s = 25;
};

struct EvaluationSettings {
  // At the end of the run, and on the way.
  EvaluationOptions last;
  EvaluationOptions interim = {.episodes = 10};
  // 0 is never.
  int64_t every_frames = 0;
  // Whether those on the way run in a process of their own.
  bool in_background = false;
  // What makes a policy the best: "return", or "info/" and a name.
  std::string best_by = "return";
  bool lowest_is_best = false;
  // The ending of a video's file in the run's folder, if it is to have one.
  std::string video;
};

// The weights that a run starts from.
struct StartSettings {
  std::string from;  // Empty for random ones.
  bool partial = false;
  // Parts that are not trained, such as "policy/trunk".
  std::vector<std::string> frozen;
  // No key: what `from` holds by group of agents, or under an empty name. Each
  // has "policy", and perhaps "value". Empty if the run is resumed.
  std::map<std::string, TensorDict> weights;
};

struct SelfPlaySettings {
  // The most earlier versions that are kept, and how often one joins.
  int64_t pool = 0;
  int64_t every_frames = 0;
  // The share of games in which the policies play themselves.
  double latest = 0.5;
  // Whether those that they lose to are met more often.
  bool by_hardness = false;
};

// The config keys that every algorithm shares. docs/config.md describes them.
struct Settings {
  std::string out;  // Empty for a fresh folder.
  std::string algorithm;
  int64_t total_frames = 0;
  bool resume = false;
  int64_t log_every_updates = 0;
  // Where to serve metrics and health, if anywhere.
  std::optional<Address> prometheus;
  int learner_threads = 0;
  Switches switches;
  // Whether a learner may build the simulator, for its specs and to evaluate.
  bool learners_simulate = true;
  // A launcher has started all ranks.
  bool launched = false;
  GroupOptions learners;
  std::optional<int> slices;
  int learner_restarts = 0;
  // For each phase of a round; 0 is none.
  double learner_stuck_timeout_s = 0;
  // No key: the failure that this attempt follows.
  std::string restarted_after;
  CheckpointSettings checkpoints;
  Job job;
  ActorOptions actors;
  EvaluationSettings evaluation;
  StartSettings start;
  std::vector<CurriculumOption> curriculum;
};

// For rank 0 or the one that a launcher has given this process, unless
// `child_rank` says that rank 0 started it. Throws ArgError.
Settings ReadSettings(const Args& config,
                      std::optional<int> child_rank = std::nullopt);

// Reads learners.slices, into settings that have the learners and the job.
void ReadSlices(const Args& config, Settings& settings);

// The parts of those that also serve once the run is over.
// Unless this process `simulates`, it need not have the environment's device.
Job ReadJob(const Args& config, std::string_view default_model,
            bool simulates = true);
std::string ReadAlgorithm(const Args& config);
Precision ReadPrecision(const Args& config);
EvaluationSettings ReadEvaluation(const Args& config);
// Nothing if it is off. Only a run with several agents has these keys.
std::optional<SelfPlaySettings> ReadSelfPlay(const Args& config,
                                             int64_t decay_frames);

// Whether the simulators, the actors and the learners all run on the CPU.
bool IsAllOnCpu(const Settings& settings);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_SETTINGS_H_
