// The last modules of a policy. Each sampler writes an action, drawn or the
// most likely as the context says, and its log-probability.

#ifndef TANDEM_MODULES_POLICIES_H_
#define TANDEM_MODULES_POLICIES_H_

#include <cstdint>

#include "tandem/modules/module.h"

namespace tandem {

ModulePtr SampleCategorical(const Key& logits, const Key& action,
                            const Key& log_prob = "action_log_prob");

ModulePtr SampleNormal(const Key& loc, const Key& scale, const Key& action,
                       const Key& log_prob = "action_log_prob");

// Writes a standard deviation for each of the `size` elements of `loc`:
// learned, but the same in every state. The parameter is its logarithm,
// "log_scale".
ModulePtr LearnedScale(int64_t size, const Key& loc, const Key& scale,
                       double initial = 1);

}  // namespace tandem

#endif  // TANDEM_MODULES_POLICIES_H_
