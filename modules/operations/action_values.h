// What turns actions' values into actions.

#ifndef TANDEM_MODULES_OPERATIONS_ACTION_VALUES_H_
#define TANDEM_MODULES_OPERATIONS_ACTION_VALUES_H_

#include <optional>
#include <utility>
#include <vector>

#include "tandem/modules/plan/lowering.h"
#include "tandem/specs/spec.h"

namespace tandem::internal::plan {

// As Dueling, on float32 slots.
Slot EmitDueling(Lowering& lowering, Slot state_value, Slot advantages);

// As GreedyAction, with a mask of bools: the int64 action, and its value.
std::pair<Slot, Slot> EmitGreedy(Lowering& lowering, Slot values,
                                 std::optional<Slot> mask);

// As EpsilonGreedy, for actions that are int64 or float32. `mask` is for a
// single index. Returns the actions in their order.
std::vector<Slot> EmitEpsilonGreedy(Lowering& lowering,
                                    const at::Tensor& epsilon, double spread,
                                    const std::vector<Slot>& actions,
                                    std::vector<Spec> specs,
                                    std::optional<Slot> mask);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_OPERATIONS_ACTION_VALUES_H_
