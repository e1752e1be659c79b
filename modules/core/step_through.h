#ifndef TANDEM_MODULES_CORE_STEP_THROUGH_H_
#define TANDEM_MODULES_CORE_STEP_THROUGH_H_

#include <c10/util/FunctionRef.h>

#include "tandem/modules/module.h"

namespace tandem::internal {

// Sequence mode for a module with a state_spec that knows only single steps.
// Calls `step` on each in turn, with the state that the one before wrote, and
// stacks the outputs into `data`. The first step, and any where "is_init" is
// true, starts from the state that `data` has for it.
void StepThrough(const TensorDictModule& module, TensorDict& data,
                 c10::function_ref<void(TensorDict&)> step);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_STEP_THROUGH_H_
