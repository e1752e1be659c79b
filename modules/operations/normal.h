// Normal distributions, and their scales. All slots are float32.

#ifndef TANDEM_MODULES_OPERATIONS_NORMAL_H_
#define TANDEM_MODULES_OPERATIONS_NORMAL_H_

#include <vector>

#include "tandem/kernels/normal.h"
#include "tandem/modules/plan/lowering.h"

namespace tandem::internal::plan {

struct Normals {
  // Of one width.
  Slot loc;
  Slot scale;
};

// With `squashes`, one for each column, tanh squashes the draw. Gradients flow
// through it.
Sampled EmitDraw(Lowering& lowering, const Normals& normals,
                 at::IntArrayRef shape, std::vector<kernels::Squash> squashes);
Score EmitScore(Lowering& lowering, const Normals& normals, Slot action);

// Each row is the exponential of this parameter.
Slot EmitLearnedScale(Lowering& lowering, const at::Tensor& log_scale);

// As SplitLocScale.
Normals EmitSplit(Lowering& lowering, Slot both);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_OPERATIONS_NORMAL_H_
