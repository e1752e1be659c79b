#ifndef TANDEM_TRAINERS_SWEEP_SWEEP_H_
#define TANDEM_TRAINERS_SWEEP_SWEEP_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tandem/base/args.h"
#include "tandem/trainers/records/progress.h"

namespace tandem::internal {

struct SweepOptions {
  // As ChoicesOf takes them.
  std::vector<std::string> varied;
  int64_t samples = 0;
  // How many runs at a time; 0 for as many as the machine has room for.
  int jobs = 0;
  std::filesystem::path out;
  // A new config with these overrides. It may throw.
  std::function<Args(std::span<const std::string> overrides)> config_with;
  Screen screen;
};

struct SweepResult {
  int64_t runs = 0;
  int64_t failed = 0;
};

// Trains each run in a process of its own, and keeps sweep.json and report.html
// in `out` up to date; docs/sweeps.md has both. Runs that are there already go
// on or are kept. After one of stop_signal.h's signals, which the caller must
// catch, the runs save and the result is Cancelled.
absl::StatusOr<SweepResult> RunSweep(const SweepOptions& options);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_SWEEP_H_
