// Transforms that add what an episode has been so far to its observation.
//
// Outside an environment they take a rollout, whose last batch dim is time, and
// write both the step's entry and that in "next", as if each row began with an
// episode. Data without "next" counts as first steps.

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

// Joins the last `frames` values along a dim, which counts from the end, oldest
// first. An episode starts with copies of its first value. By default it acts
// on "observation".
TransformPtr CatFrames(int64_t frames, int64_t dim = -1,
                       const TransformKeys& keys = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_HISTORY_H_
