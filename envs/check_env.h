// CheckEnvSpecs tests an environment against its specs, as `tandem check-env`
// does.

#ifndef TANDEM_ENVS_CHECK_ENV_H_
#define TANDEM_ENVS_CHECK_ENV_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "tandem/envs/env.h"

namespace tandem {

struct CheckEnvOptions {
  // Steps to take, with random actions.
  int64_t steps = 100;
  uint64_t seed = 0;
  // Set it to false for a simulator whose rows share one random generator:
  // there, resetting some rows changes the others.
  bool independent_rows = true;
};

struct CheckEnvReport {
  int64_t episodes_ended = 0;
  bool has_snapshots = false;
  // Why a snapshot failed to load, if one did.
  std::string snapshot_failure;
};

// Steps the environment that `make` builds, through episode ends and partial
// resets. Throws at the first of these faults, naming the step and the key:
//
// - a key, shape, dtype, device or value that violates its spec, or NaN
// - inconsistent done flags
// - a partial reset that changes other rows
// - an output that changes after it was returned
// - different data for the same seed, in a new instance or a used one
// - a snapshot from which a new instance does not continue identically
CheckEnvReport CheckEnvSpecs(const std::function<std::unique_ptr<Env>()>& make,
                             const CheckEnvOptions& options = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_CHECK_ENV_H_
