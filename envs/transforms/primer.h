// Transforms that make an environment carry a recurrent model's state.

#ifndef TANDEM_ENVS_TRANSFORMS_PRIMER_H_
#define TANDEM_ENVS_TRANSFORMS_PRIMER_H_

#include <memory>

#include "tandem/envs/env.h"
#include "tandem/modules/model.h"
#include "tandem/modules/module.h"
#include "tandem/modules/transform.h"
#include "tandem/specs/composite.h"

namespace tandem {

// Adds the flag "is_init", [batch, 1], which is true on the first step of each
// episode.
TransformPtr InitTracker();

// Adds these entries to the observation. Each starts an episode as zeros, and
// then takes the value that the policy writes under "next", or else stays as it
// is. So it is part of a collector's snapshot. `state` describes one row, or
// has the batch dim.
TransformPtr Primer(const Composite& state);

// An InitTracker, and a Primer for each recurrent module in the model, however
// deep. For a model without any it changes nothing. Throws if two claim one
// state key.
//
//   auto env = Transformed(MakeEnv("CartPole-v1"), PrimersFor(policy));
TransformPtr PrimersFor(const ModulePtr& model);
TransformPtr PrimersFor(const Model& model);

namespace internal {

// Transformed with PrimersFor(policy), or the environment itself if that would
// change nothing.
std::unique_ptr<Env> Primed(std::unique_ptr<Env> env, const ModulePtr& policy);

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_PRIMER_H_
