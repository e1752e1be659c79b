#ifndef TANDEM_ENVS_ROLLOUTS_EPISODE_TRACKER_H_
#define TANDEM_ENVS_ROLLOUTS_EPISODE_TRACKER_H_

#include <cstdint>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

struct Episode {
  int64_t row = 0;
  int64_t length = 0;
  double total_reward = 0;
};

// Of a rollout with the batch size [rows, steps]; contiguous, and on the CPU.
struct RewardsAndDones {
  // Those of a rollout that it may read.
  static std::vector<Key> Keys();

  explicit RewardsAndDones(const TensorDict& rollout);

  int64_t steps;
  // "env_reward" if there is one, which no transform has changed. In float32 or
  // float64.
  at::Tensor rewards;
  at::Tensor dones;
};

// Adds up episodes across consecutive rollouts of the same environments.
class EpisodeTracker {
 public:
  explicit EpisodeTracker(int64_t rows)
      : EpisodeTracker(std::vector<Episode>(rows)) {}
  // Goes on with these episodes, one for each row.
  explicit EpisodeTracker(std::vector<Episode> running);

  // Takes its rows, from `first_row` on. Returns the episodes that ended in
  // them, by row, and within a row by time.
  std::vector<Episode> Add(const RewardsAndDones& outcomes,
                           int64_t first_row = 0);

  const Episode& running(int64_t row) const { return running_[row]; }

 private:
  std::vector<Episode> running_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_ROLLOUTS_EPISODE_TRACKER_H_
