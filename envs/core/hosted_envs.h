#ifndef TANDEM_ENVS_CORE_HOSTED_ENVS_H_
#define TANDEM_ENVS_CORE_HOSTED_ENVS_H_

#include <functional>
#include <memory>
#include <string_view>

#include "tandem/envs/registry.h"

namespace tandem::internal {

// For the ids that start with kHostedPrefix.
using HostedEnvFactory = std::function<std::unique_ptr<Env>(
    std::string_view id, const EnvOptions& options)>;
void RegisterHostedEnvs(HostedEnvFactory factory);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_HOSTED_ENVS_H_
