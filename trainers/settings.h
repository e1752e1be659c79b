#ifndef TANDEM_TRAINERS_SETTINGS_H_
#define TANDEM_TRAINERS_SETTINGS_H_

#include <cstdint>
#include <string>

#include "tandem/base/args.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/job.h"
#include "tandem/envs/evaluate.h"

namespace tandem::internal {

// The config keys that every algorithm shares. docs/training.md describes them.
struct Settings {
  std::string out;  // Empty for a fresh folder.
  std::string algorithm;
  int64_t total_frames = 0;
  int64_t decay_frames = 0;
  int64_t log_every_updates = 0;
  int learner_threads = 0;
  bool kernels = true;
  Job job;
  ActorOptions actors;
  EvaluationOptions evaluation;
};

// Throws ArgError.
Settings ReadSettings(const Args& config);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SETTINGS_H_
