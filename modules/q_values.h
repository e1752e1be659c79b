// Heads for a Q-network over discrete actions.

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

// Writes the argmax action (the first, in a tie) and its value. To explore,
// wrap the policy in EpsilonGreedy.
ModulePtr GreedyAction(int64_t actions, const QValueOptions& options = {});

// Q = V + A - mean(A), for a state value V, [*batch, 1], and advantages A,
// [*batch, actions] (Wang et al., 2016).
ModulePtr Dueling(const Key& state_value, const Key& advantages,
                  const Key& action_value = "action_value");

}  // namespace tandem

#endif  // TANDEM_MODULES_Q_VALUES_H_
