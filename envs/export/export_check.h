#ifndef TANDEM_ENVS_EXPORT_EXPORT_CHECK_H_
#define TANDEM_ENVS_EXPORT_EXPORT_CHECK_H_

#include <optional>
#include <string>
#include <vector>

#include "tandem/envs/export/export_folder.h"

namespace tandem::internal {

// How an export's user drives its transforms.
enum class Driver : uint8_t {
  // As ExportedPolicy does: whole steps, with the last actions.
  kWholeSteps,
  // As an ONNX file does: Transform::Step once for each observation.
  kObservationsAlone,
};

// An export sees one observation for each action, and no reward. This tries the
// transforms on random steps, and says which of the policy's inputs would then
// differ from what training saw, if any would.
std::optional<std::string> WhyInputsDiffer(const Export& exported,
                                           const std::vector<Key>& inputs,
                                           Driver driver);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_EXPORT_EXPORT_CHECK_H_
