#ifndef TANDEM_MODULES_OPERATIONS_MLP_OPERATION_H_
#define TANDEM_MODULES_OPERATIONS_MLP_OPERATION_H_

#include "tandem/modules/fused/mlp_layers.h"
#include "tandem/modules/plan/lowering.h"

namespace tandem::internal::plan {

// The hook of a module that applies the Mlp to its one input.
const char* LowerMlp(const MlpLayers& mlp, const TensorDictModule& module,
                     Lowering& lowering);

// What a hook returns for a layer of more than kMaxLayerWeights.
inline constexpr const char* kTooWide =
    "a layer has more than 512 x 512 weights, where BLAS is faster";

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_OPERATIONS_MLP_OPERATION_H_
