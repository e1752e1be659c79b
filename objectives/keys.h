#ifndef TANDEM_OBJECTIVES_KEYS_H_
#define TANDEM_OBJECTIVES_KEYS_H_

#include "tandem/tensordict/key.h"

namespace tandem {

// Where value estimators and losses find their inputs, and put their results.
// Each uses only those that it describes. Observations are not among them: the
// modules' in-keys name those, at the top and under "next".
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
  // These two are optional. The first is how far ahead "next" lies, by default
  // one step, and the second a prioritized sample's weight in the loss.
  Key steps_to_next = "steps_to_next_obs";
  Key weight = "weight";
};

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_KEYS_H_
