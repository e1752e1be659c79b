// A Q-network's actions: one Q-value for each combination of discrete leaves.

#ifndef TANDEM_MODULES_MODELS_COMBINATIONS_H_
#define TANDEM_MODULES_MODELS_COMBINATIONS_H_

#include <cstdint>
#include <optional>

#include "tandem/modules/models/layers.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

// All combinations of discrete leaves, as one category.
struct Combinations {
  int64_t count;
  Key index;
  std::optional<Key> mask;
  // Either is null if the environment's own will do. The first writes `mask`,
  // and the second turns the index into the actions.
  ModulePtr join_masks;
  ModulePtr decode;
};
// Throws ArgError for a leaf that is not discrete, and for too many.
Combinations CombinationsOf(const EnvSpecs& specs);

// Follows `values`, which write "action_value" with one for each combination,
// by an epsilon-greedy choice.
ModulePtr GreedyPolicy(NamedParts values, const Combinations& actions,
                       double epsilon_spread);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_COMBINATIONS_H_
