// From a head's outputs to an environment's actions, whatever their spaces.

#ifndef TANDEM_MODULES_MODELS_ACTIONS_H_
#define TANDEM_MODULES_MODELS_ACTIONS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tandem/modules/core/action_form.h"
#include "tandem/modules/models/layers.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

// A leaf of the action's spec.
struct ActionLeaf {
  Key key;
  ActionForm form;
  std::optional<Key> mask;
  // Gives the units of an action whose own spec has lost its bounds.
  std::optional<Spec> clipped_to;
};

// Throws ArgError for one that no model can choose.
std::vector<ActionLeaf> ActionLeaves(const EnvSpecs& specs);

// What follows a head, which has to write so many `outputs` under `key`.
struct Acting {
  Key key;
  int64_t outputs = 0;
  NamedParts parts;
};

// Categories for discrete and integer leaves, and for the others a normal with
// a learned scale. With `normalized`, the head's outputs and `initial_scale`
// are in units in which the bounds are -1 and 1.
Acting StochasticActions(const std::vector<ActionLeaf>& leaves,
                         double initial_scale, bool normalized);

// Normals that tanh squashes into the bounds, with the scales from the head.
// Throws ArgError unless all leaves are continuous, with finite bounds and low
// < high.
Acting SquashedActions(const EnvSpecs& specs);

// The head's outputs, which tanh squashes into the bounds. Throws likewise.
Acting DeterministicActions(const EnvSpecs& specs);

// For those: Gaussian noise, and round that EpsilonGreedy for a warm-up.
ModulePtr NoisyPolicy(const ModulePtr& actor, const EnvSpecs& specs);

// For a critic: each leaf as a vector; with `normalized`, from -1 to 1.
struct ActionInputs {
  // They write those of the `keys` that are not the actions' own.
  NamedParts parts;
  std::vector<Key> keys;
  int64_t width = 0;
};
ActionInputs ActionsAsInputs(const EnvSpecs& specs, bool normalized);

// Whether the action is one int64 category, as samplers write it.
bool IsIndex(const Spec& action);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_ACTIONS_H_
