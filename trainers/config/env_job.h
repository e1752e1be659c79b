#ifndef TANDEM_TRAINERS_CONFIG_ENV_JOB_H_
#define TANDEM_TRAINERS_CONFIG_ENV_JOB_H_

#include <span>
#include <string>

#include "tandem/base/args.h"
#include "tandem/distributed/job.h"

namespace tandem::internal {

// A job with only an environment, as `rollout` and `check-env` are given one.
// An option is KEY=VALUE, with a key within env.args, or a whole one under
// env.args or env.python. With the config of a run, the environment has that
// run's transforms and defaults; and its options too, if the id is the same.
// Throws ArgError.
Job JobOfEnv(const std::string& id, std::span<const std::string> options,
             const Args* run = nullptr);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_ENV_JOB_H_
