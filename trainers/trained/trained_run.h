#ifndef TANDEM_TRAINERS_TRAINED_TRAINED_RUN_H_
#define TANDEM_TRAINERS_TRAINED_TRAINED_RUN_H_

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "tandem/base/args.h"
#include "tandem/distributed/job.h"
#include "tandem/distributed/setup/team.h"
#include "tandem/modules/module.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

// A run's config with some weights of its policy. Failures throw.
class TrainedRun {
 public:
  // `folder` is as for SavedWeights. `overrides` replace keys of the config's
  // sections env and eval.
  explicit TrainedRun(const std::filesystem::path& folder,
                      std::span<const std::string> overrides = {});
  // For a run under way. The weights are under "policy".
  TrainedRun(Args config, TensorDict weights);

  const Args& config() const { return config_; }
  const Job& job() const { return job_; }
  // As SavedWeights has it.
  const std::filesystem::path& folder() const { return folder_; }
  // Whether an override is under env.
  bool changes_env() const { return changes_env_; }

  // Throws for a key under env or eval that nothing has read.
  void CheckChangesRead() const;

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
  bool changes_env_ = false;
  TensorDict weights_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_TRAINED_RUN_H_
