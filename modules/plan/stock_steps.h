#ifndef TANDEM_MODULES_PLAN_STOCK_STEPS_H_
#define TANDEM_MODULES_PLAN_STOCK_STEPS_H_

#include "tandem/modules/module.h"

namespace tandem::internal {

// As Bind. If `module` is one of Tandem's samplers or their
// kin, the result works on plain memory, and draws what Forward would. It calls
// `general` wherever it cannot.
StepFunction BindStock(const TensorDictModule& module, const TensorDict& steps,
                       StepFunction general);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PLAN_STOCK_STEPS_H_
