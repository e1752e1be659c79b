// Transforms that add an episode's history to its observation: step counts,
// returns and frame stacks.
//
// Outside an environment they take a rollout whose last batch dim is time,
// assume that each row starts with an episode, and write their entry both at
// the top and under "next". Data without "next" is treated as first steps.

#ifndef TANDEM_ENVS_TRANSFORMS_HISTORY_H_
#define TANDEM_ENVS_TRANSFORMS_HISTORY_H_

#include <cstdint>
#include <optional>

#include "tandem/envs/transforms/transform_keys.h"
#include "tandem/modules/transform.h"

namespace tandem {

// Adds "step_count", an int64 of shape [batch, 1]. With a limit, an episode is
// truncated once it has that many steps, whether or not the environment
// truncates it too.
TransformPtr StepCounter(std::optional<int64_t> max_steps = std::nullopt);

// Adds up "reward" as "episode_reward", or another entry under another key.
TransformPtr RewardSum(const Key& reward = "reward",
                       const Key& sum = "episode_reward");

// Frame stacking: concatenates the last `frames` values, oldest first, along
// `dim`, which counts from the end. An episode starts with copies of its first
// value. By default it acts on "observation".
TransformPtr CatFrames(int64_t frames, int64_t dim = -1,
                       const TransformKeys& keys = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_HISTORY_H_
