#ifndef TANDEM_ENVS_ROLLOUTS_EVALUATE_H_
#define TANDEM_ENVS_ROLLOUTS_EVALUATE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/rng.h"
#include "tandem/base/sample_mean.h"
#include "tandem/envs/env.h"
#include "tandem/envs/rollouts/info_means.h"
#include "tandem/modules/module.h"

namespace tandem::internal {

struct EvaluationOptions {
  int64_t episodes = 100;
  // An episode still under way by then counts as it stands.
  int64_t max_steps = 100'000;
  bool sample = false;  // Whether actions are drawn, as in training.
  // For whoever builds the environment: these replace the job's options.
  std::vector<Args::Entry> env_args;
  std::vector<std::string> info_sums;  // As InfoTracker takes them.
  std::function<void()> before_step;   // As in CollectorOptions.
  // Gets the episodes that have ended, and the steps of those under way.
  std::function<void(int64_t episodes, int64_t steps)> on_progress;
};

struct Evaluation {
  SampleMean returns;
  int64_t episodes_cut = 0;  // By max_steps.
  InfoValues info;
};

// Plays episodes with training off, a batch at a
// time. Only each row's first episode counts: taking them as they end would
// favour the short ones. For `info`, a row plays on to the end of that game. An
// environment without actions takes a null policy. Throws for values that
// training would refuse, such as NaN.
Evaluation Evaluate(Env& env, const ModulePtr& policy,
                    const EvaluationOptions& options, const Rng& rng);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_ROLLOUTS_EVALUATE_H_
