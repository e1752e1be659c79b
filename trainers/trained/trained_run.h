#ifndef TANDEM_TRAINERS_TRAINED_TRAINED_RUN_H_
#define TANDEM_TRAINERS_TRAINED_TRAINED_RUN_H_

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "tandem/base/args.h"
#include "tandem/distributed/actor/team.h"
#include "tandem/distributed/job.h"
#include "tandem/modules/module.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

// The policy in a run's folder: the final one, or that of the newest checkpoint
// if the run has not finished. Failures throw.
class TrainedRun {
 public:
  // `overrides` replace keys of the config's sections env and eval.
  explicit TrainedRun(std::filesystem::path folder,
                      std::span<const std::string> overrides = {});

  const Args& config() const { return config_; }
  const Job& job() const { return job_; }
  // Empty for the final weights.
  const std::filesystem::path& checkpoint() const { return checkpoint_; }

  // For an environment with these specs and transforms, which get the run's
  // statistics. `env_id` is for messages.
  ModulePtr PolicyFor(std::string_view env_id, const EnvSpecs& specs,
                      const Transform& transforms) const;
  // Likewise for an environment with several agents.
  Team TeamFor(std::string_view env_id, const EnvSpecs& games) const;

 private:
  // Blames the environment for the current exception.
  [[noreturn]] void RefuseEnv(std::string_view env_id) const;

  std::filesystem::path folder_;
  Args config_;
  Job job_;
  std::filesystem::path checkpoint_;
  TensorDict weights_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_TRAINED_RUN_H_
