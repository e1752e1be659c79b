#ifndef TANDEM_CLI_RUN_CONFIG_H_
#define TANDEM_CLI_RUN_CONFIG_H_

#include <span>
#include <string>

#include "tandem/base/args.h"

namespace tandem::internal {

// The config that `train` and `check-env` are given, with the defaults for new
// runs. That of an earlier run keeps the meaning that it had there, unless an
// override names the environment. Throws.
Args LoadRunConfig(const std::string& path,
                   std::span<const std::string> overrides);

}  // namespace tandem::internal

#endif  // TANDEM_CLI_RUN_CONFIG_H_
