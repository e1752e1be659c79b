// The hooks of Tandem's samplers. Each draws, or within Lowering::AddScoring
// scores. `form` is null for an action that is as the sampler gives it.

#ifndef TANDEM_MODULES_OPERATIONS_SAMPLER_HOOKS_H_
#define TANDEM_MODULES_OPERATIONS_SAMPLER_HOOKS_H_

#include <cstdint>
#include <vector>

#include "tandem/modules/core/action_form.h"
#include "tandem/modules/plan/lowering.h"

namespace tandem::internal::plan {

// Without `counts`, all logits are those of one category.
const char* LowerCategorical(const TensorDictModule& sampler,
                             std::vector<int64_t> counts,
                             const ActionForm* form, Lowering& lowering);

// With `squashed`, into the bounds of the sampler's spec.
const char* LowerNormal(const TensorDictModule& sampler, bool squashed,
                        const ActionForm* form, Lowering& lowering);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_OPERATIONS_SAMPLER_HOOKS_H_
