// Operations on float32 actions that lie between bounds.

#ifndef TANDEM_MODULES_OPERATIONS_BOUNDED_ACTIONS_H_
#define TANDEM_MODULES_OPERATIONS_BOUNDED_ACTIONS_H_

#include <vector>

#include "tandem/modules/plan/lowering.h"
#include "tandem/specs/spec.h"

namespace tandem::internal::plan {

// Takes a vector through tanh into the bounds and the shape of `spec`.
Slot EmitSquash(Lowering& lowering, Slot input, const Spec& spec);

// As GaussianNoise. Returns the actions in their order.
std::vector<Slot> EmitGaussianNoise(Lowering& lowering, const at::Tensor& sigma,
                                    double clip, bool relative,
                                    const std::vector<Slot>& actions,
                                    const std::vector<Spec>& specs);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_OPERATIONS_BOUNDED_ACTIONS_H_
