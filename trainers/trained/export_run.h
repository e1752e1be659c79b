#ifndef TANDEM_TRAINERS_TRAINED_EXPORT_RUN_H_
#define TANDEM_TRAINERS_TRAINED_EXPORT_RUN_H_

#include <filesystem>

#include "tandem/trainers/trained/trained_run.h"

namespace tandem::internal {

// What `tandem export` does. With several groups of agents, each one's export
// is a folder within `out`. The environment is built only if the run has no
// record of it, or an override changes it. Throws.
void ExportRun(const TrainedRun& run, const std::filesystem::path& out,
               bool with_onnx = false);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_EXPORT_RUN_H_
