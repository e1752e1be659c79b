#include "tandem/envs/episode_tracker.h"

#include <utility>

namespace tandem::internal {

EpisodeTracker::EpisodeTracker(std::vector<Episode> running)
    : running_(std::move(running)) {
  for (int64_t row = 0; Episode& episode : running_) episode.row = row++;
}

std::vector<Episode> EpisodeTracker::Add(const TensorDict& rollout) {
  const auto rows = static_cast<int64_t>(running_.size());
  const int64_t steps = rollout.batch_size().back();
  const at::Tensor rewards =
      rollout.Get({"next", "env_reward"}, rollout.Get({"next", "reward"}))
          .cpu()
          .to(at::kDouble)
          .reshape({rows, steps});
  const at::Tensor dones =
      rollout.Get({"next", "done"}).cpu().reshape({rows, steps});
  const auto reward = rewards.accessor<double, 2>();
  const auto done = dones.accessor<bool, 2>();

  std::vector<Episode> ended;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t t = 0; t < steps; ++t) {
      ++running_[row].length;
      running_[row].total_reward += reward[row][t];
      if (!done[row][t]) continue;
      ended.push_back(std::exchange(running_[row], {.row = row}));
    }
  }
  return ended;
}

}  // namespace tandem::internal
