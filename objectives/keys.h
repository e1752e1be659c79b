#ifndef TANDEM_OBJECTIVES_KEYS_H_
#define TANDEM_OBJECTIVES_KEYS_H_

#include "tandem/tensordict/key.h"

namespace tandem {

// The keys that value estimators and losses read and write. Each uses only
// those that its comment names. Observations are named by the modules' in-keys,
// at the top and under "next".
struct ObjectiveKeys {
  Key action = "action";
  Key action_log_prob = "action_log_prob";
  Key reward = {"next", "reward"};
  Key done = {"next", "done"};
  Key terminated = {"next", "terminated"};
  Key state_value = "state_value";
  Key advantage = "advantage";
  Key value_target = "value_target";
  Key action_value = "action_value";
  Key state_action_value = "state_action_value";
  // These two entries are optional: the n of an n-step transition (1 if
  // absent), and a prioritized sample's importance weight.
  Key steps_to_next = "steps_to_next_obs";
  Key weight = "weight";
};

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_KEYS_H_
