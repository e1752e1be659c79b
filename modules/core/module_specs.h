// What modules declare of their inputs, outputs and state, and how that adds up
// in a composed one.

#ifndef TANDEM_MODULES_CORE_MODULE_SPECS_H_
#define TANDEM_MODULES_CORE_MODULE_SPECS_H_

#include <algorithm>
#include <optional>
#include <vector>

#include "tandem/base/rng.h"
#include "tandem/modules/module.h"
#include "tandem/specs/composite.h"
#include "tandem/specs/spec.h"

namespace tandem::internal {

// Checks the options, and stores them in the module.
void Declare(TensorDictModule& module, const ModuleOptions& options);

// A composite of one batch element, without a device of its own.
Composite PerElement(const Composite& spec);

// The leaf itself, or the one under `action` in a composite. `user` is who
// needs it.
Spec SpecOfAction(const Composite::Value& spec, const Key& action,
                  const char* user);

std::optional<Spec> OutputSpec(const TensorDictModule& module, const Key& key);

// The state of each recurrent module in these. One that is in several places
// counts once. Throws if two claim one key.
std::vector<Composite> StatesIn(
    const std::vector<const TensorDictModule*>& modules);

// Data to try a module on: the member nearest to ones, so that a mask allows
// everything.
TensorDict Blank(const Composite& specs, at::IntArrayRef batch = {});

// What the module writes for such data. It changes no buffer and no generator.
TensorDict DryRun(TensorDictModule& module, const TensorDict& data,
                  ActionMode actions);

// As Spec::Rand, also inside a function transform.
at::Tensor Draw(const Spec& spec, at::IntArrayRef batch, Rng& rng);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_MODULE_SPECS_H_
