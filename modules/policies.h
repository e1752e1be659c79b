// Samplers: the last modules of a policy. Each writes an action and its
// log-probability. The action is a sample, or the distribution's Mode in
// ActionMode::kDeterministic. distributions.h describes the inputs.
//
// A Sequential with several samplers has one joint distribution, and writes the
// sum of their log-probabilities; see docs/modules.md.

#ifndef TANDEM_MODULES_POLICIES_H_
#define TANDEM_MODULES_POLICIES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tandem/modules/module.h"
#include "tandem/specs/composite.h"

namespace tandem {

struct SamplerOptions {
  Key log_prob = "action_log_prob";
  // For the discrete samplers: a bool input shaped like the logits, true for
  // the legal categories.
  std::optional<Key> mask;
};

ModulePtr SampleCategorical(const Key& logits, const Key& action,
                            const SamplerOptions& options = {});
ModulePtr SampleMultiCategorical(const std::vector<int64_t>& categories,
                                 const Key& logits, const Key& action,
                                 const SamplerOptions& options = {});
ModulePtr SampleNormal(const Key& loc, const Key& scale, const Key& action,
                       const SamplerOptions& options = {});

// The action lies within the finite bounds of `spec`, which is as
// ModuleOptions::spec.
ModulePtr SampleTanhNormal(const Composite::Value& spec, const Key& loc,
                           const Key& scale, const Key& action,
                           const SamplerOptions& options = {});

ModulePtr SampleDelta(const Key& value, const Key& action,
                      const SamplerOptions& options = {});

// Writes a learned, state-independent standard deviation for each of the `size`
// elements of `loc`. The parameter is its logarithm, "log_scale".
ModulePtr LearnedScale(int64_t size, const Key& loc, const Key& scale,
                       double initial = 1);

// For a state-dependent standard deviation: splits the last dim of `both` into
// the mean and the log of the scale, which is clamped to [-20, 2].
ModulePtr SplitLocScale(const Key& both, const Key& loc, const Key& scale);

namespace internal {

// Gives one of the samplers above, whose action is a vector, the shape and the
// dtype of `spec`; see core/action_form.h. Its mask may then have any shape.
ModulePtr WithActionForm(ModulePtr sampler, const Spec& spec);

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_MODULES_POLICIES_H_
