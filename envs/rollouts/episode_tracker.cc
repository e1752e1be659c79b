#include "tandem/envs/rollouts/episode_tracker.h"

#include <c10/util/accumulate.h>

#include <utility>

namespace tandem::internal {
namespace {

at::Tensor OwnRewards(const TensorDict& rollout) {
  const at::Tensor reward = rollout.Get({"next", "reward"});
  // Only an observation of that name is outside "next" too.
  return rollout.Contains("env_reward")
             ? reward
             : rollout.Get({"next", "env_reward"}, reward);
}

}  // namespace

std::vector<Key> RewardsAndDones::Keys() {
  return {{"next", "reward"},
          {"next", "done"},
          "env_reward",
          {"next", "env_reward"}};
}

RewardsAndDones::RewardsAndDones(const TensorDict& rollout)
    : steps(rollout.batch_size().back()),
      rewards(OwnRewards(rollout).cpu().contiguous()),
      dones(rollout.Get({"next", "done"}).cpu().contiguous()) {
  const int64_t frames = c10::multiply_integers(rollout.batch_size());
  TORCH_CHECK(
      rewards.numel() == frames && dones.numel() == frames,
      "an episode's return needs one reward and one flag for each step of ",
      rollout.batch_size(), ", but their shapes are ", rewards.sizes(), " and ",
      dones.sizes());
  if (rewards.scalar_type() != at::kFloat) rewards = rewards.to(at::kDouble);
}

EpisodeTracker::EpisodeTracker(std::vector<Episode> running)
    : running_(std::move(running)) {
  for (int64_t row = 0; Episode& episode : running_) episode.row = row++;
}

std::vector<Episode> EpisodeTracker::Add(const RewardsAndDones& outcomes,
                                         int64_t first_row) {
  const int64_t steps = outcomes.steps;
  TORCH_CHECK(
      (first_row + std::ssize(running_)) * steps <= outcomes.dones.numel(),
      "the rollout has too few rows");
  std::vector<Episode> ended;
  const auto add = [&](const auto* reward) {
    const auto* done = outcomes.dones.const_data_ptr<bool>();
    for (int64_t i = first_row * steps; Episode& episode : running_) {
      for (const int64_t end = i + steps; i < end; ++i) {
        ++episode.length;
        episode.total_reward += reward[i];
        if (done[i])
          ended.push_back(std::exchange(episode, {.row = episode.row}));
      }
    }
  };
  if (outcomes.rewards.scalar_type() == at::kFloat) {
    add(outcomes.rewards.const_data_ptr<float>());
  } else {
    add(outcomes.rewards.const_data_ptr<double>());
  }
  return ended;
}

}  // namespace tandem::internal
