#ifndef TANDEM_TRAINERS_RUN_ENV_VARIANTS_H_
#define TANDEM_TRAINERS_RUN_ENV_VARIANTS_H_

#include "tandem/base/args.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/trainers/config/settings.h"

namespace tandem::internal {

// Builds the environment with each value of the curriculum, and with the
// options of evaluation. Throws ArgError if that fails, or gives spaces that
// the model for `env` does not fit; or if the run's video could not be made.
void CheckEnvVariants(const Args& config, const Settings& settings,
                      const EnvDescription& env);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_ENV_VARIANTS_H_
