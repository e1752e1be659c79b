// What `tandem eval` and `tandem export` do. Both throw.

#ifndef TANDEM_TRAINERS_TRAINED_USE_RUN_H_
#define TANDEM_TRAINERS_TRAINED_USE_RUN_H_

#include <cstdint>
#include <filesystem>
#include <string>

#include "tandem/envs/evaluate.h"
#include "tandem/trainers/trained/trained_run.h"

namespace tandem::internal {

// On the CPU. With the run's seed it plays the episodes of the run's own
// evaluation. With several agents, the other sides are taken by what `against`
// names: "self", "random", or the folder of a run. By default that is "random"
// after self-play, and otherwise "self".
Evaluation EvaluateRun(const TrainedRun& run, uint64_t seed,
                       const std::string& against = "");

// With several groups of agents, each one's export is a folder within `out`.
void ExportRun(const TrainedRun& run, const std::filesystem::path& out);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_USE_RUN_H_
