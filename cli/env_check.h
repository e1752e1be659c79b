// What `tandem check-env` does. Both throw.

#ifndef TANDEM_CLI_ENV_CHECK_H_
#define TANDEM_CLI_ENV_CHECK_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tandem/base/args.h"
#include "tandem/distributed/job.h"

namespace tandem::internal {

struct EnvToCheck {
  Job job;
  std::optional<Args> config;
};

// `name` is an environment's id, and `words` its options; or a config's path,
// and overrides.
EnvToCheck ReadEnvToCheck(const std::string& name,
                          std::span<const std::string> words);

// Returns some lines for the user, if the environment passes.
std::string CheckAndDescribe(const EnvToCheck& subject, int64_t steps);

}  // namespace tandem::internal

#endif  // TANDEM_CLI_ENV_CHECK_H_
