#ifndef TANDEM_ENVS_BATCHED_JOINED_SPECS_H_
#define TANDEM_ENVS_BATCHED_JOINED_SPECS_H_

#include <vector>

#include "tandem/specs/env_specs.h"

namespace tandem::internal {

// The specs of the workers' rows, one worker after the other. Throws unless
// they agree in all but their number of rows, their bounds and their
// categories.
EnvSpecs JoinedSpecs(const std::vector<EnvSpecs>& workers);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_BATCHED_JOINED_SPECS_H_
