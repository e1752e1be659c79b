#ifndef TANDEM_ENVS_CHECK_ENV_H_
#define TANDEM_ENVS_CHECK_ENV_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "tandem/envs/env.h"

namespace tandem {

struct CheckEnvOptions {
  // With random actions.
  int64_t steps = 100;
  uint64_t seed = 0;
  // False for a simulator whose rows share one random generator, so that a
  // reset of some changes the steps of the others.
  bool independent_rows = true;
};

struct CheckEnvReport {
  int64_t episodes_ended = 0;
  bool has_snapshots = false;
  // Why it has none, if the environment found that out only in loading one.
  std::string snapshot_failure;
};

// Plays the environment that `make` builds, through episode ends and partial
// resets, and throws at the first of these faults, naming the step and the key:
//
// - an entry whose key, shape, dtype, device or domain is not its spec's, NaN
// included
// - flags that contradict each other
// - a partial reset that disturbs the other rows
// - an output that changes after it was handed out
// - data that differs for the same seed, in a new instance or in a used one
// - a snapshot from which a new instance does not go on identically
CheckEnvReport CheckEnvSpecs(const std::function<std::unique_ptr<Env>()>& make,
                             const CheckEnvOptions& options = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_CHECK_ENV_H_
