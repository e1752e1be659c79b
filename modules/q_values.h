// Heads for a network that gives a value for each discrete action.

#ifndef TANDEM_MODULES_Q_VALUES_H_
#define TANDEM_MODULES_Q_VALUES_H_

#include <cstdint>
#include <optional>

#include "tandem/modules/module.h"

namespace tandem {

struct QValueOptions {
  // The input, [*batch, actions].
  Key action_value = "action_value";
  // A bool input of that shape, which is true for the actions that may be
  // chosen.
  std::optional<Key> mask;
  Key action = "action";
  // [*batch, 1]
  Key chosen_value = "chosen_action_value";
};

// Writes the first of the best actions, and its value. It never explores: see
// EpsilonGreedy.
ModulePtr GreedyAction(int64_t actions, const QValueOptions& options = {});

// Adds a state's value, [*batch, 1], to advantages, [*batch, actions], less
// their mean (Wang et al., 2016).
ModulePtr Dueling(const Key& state_value, const Key& advantages,
                  const Key& action_value = "action_value");

}  // namespace tandem

#endif  // TANDEM_MODULES_Q_VALUES_H_
