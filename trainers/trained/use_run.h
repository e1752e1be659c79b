// What `tandem eval` and `tandem export` do. Both throw.

#ifndef TANDEM_TRAINERS_TRAINED_USE_RUN_H_
#define TANDEM_TRAINERS_TRAINED_USE_RUN_H_

#include <cstdint>
#include <filesystem>

#include "tandem/envs/evaluate.h"
#include "tandem/trainers/trained/trained_run.h"

namespace tandem::internal {

// On the CPU. With the run's seed it plays the episodes of the run's own
// evaluation.
Evaluation EvaluateRun(const TrainedRun& run, uint64_t seed);

void ExportRun(const TrainedRun& run, const std::filesystem::path& out);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_USE_RUN_H_
