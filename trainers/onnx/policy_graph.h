#ifndef TANDEM_TRAINERS_ONNX_POLICY_GRAPH_H_
#define TANDEM_TRAINERS_ONNX_POLICY_GRAPH_H_

#include <string>

#include "tandem/envs/export/export_folder.h"
#include "tandem/modules/module.h"

namespace tandem::internal::onnx {

// One deterministic step of an export as an ONNX model, from the environment's
// own observations to its own actions; docs/export.md has its inputs and
// outputs. `policy` has the export's weights. The step is run and its operators
// are translated, so no module or transform needs to know of ONNX. Throws
// ArgError, which names what cannot be translated.
std::string PolicyAsOnnx(const Export& exported, TensorDictModule& policy);

}  // namespace tandem::internal::onnx

#endif  // TANDEM_TRAINERS_ONNX_POLICY_GRAPH_H_
