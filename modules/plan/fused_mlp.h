// Runs an Mlp, choosing between the kernels and ATen.

#ifndef TANDEM_MODULES_PLAN_FUSED_MLP_H_
#define TANDEM_MODULES_PLAN_FUSED_MLP_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "tandem/kernels/dense.h"
#include "tandem/modules/module.h"
#include "tandem/modules/plan/mlp_layers.h"

namespace tandem::internal {

// Whether they are on, can run these parameters, and beat BLAS. `rows` counts
// all that one packing of the weights would serve.
bool KernelsApply(const MlpLayers& mlp, int64_t rows);

// Of dense floats. Throws if set_data has left shapes that do not fit together.
std::vector<kernels::Dense> AsDense(at::TensorList parameters);

// Differentiable to any order. The path depends on the switch, sizes, dtypes
// and devices, but never on timing.
at::Tensor RunMlp(const MlpLayers& mlp, const at::Tensor& input);

// As Bind, from one buffer into another. Calls `general`
// whenever the kernels do not apply. `mlp` must outlive the result.
StepFunction BindMlp(const MlpLayers& mlp, const at::Tensor& inputs,
                     const at::Tensor& outputs, StepFunction general);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PLAN_FUSED_MLP_H_
