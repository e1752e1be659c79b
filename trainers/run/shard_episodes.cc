#include "tandem/trainers/run/shard_episodes.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <iterator>
#include <vector>

namespace tandem::internal {

at::Tensor AsRows(const std::vector<Episode>& episodes) {
  std::vector<double> values;
  for (const Episode& episode : episodes) {
    values.insert(values.end(),
                  {static_cast<double>(episode.length), episode.total_reward});
  }
  return at::tensor(values, at::kDouble).view({std::ssize(episodes), 2});
}

std::vector<Episode> AsEpisodes(const at::Tensor& rows) {
  const at::Tensor host = rows.cpu();
  const auto values = host.accessor<double, 2>();
  std::vector<Episode> episodes(rows.size(0));
  for (int64_t row = 0; row < rows.size(0); ++row) {
    episodes[row] = {.length = static_cast<int64_t>(values[row][0]),
                     .total_reward = values[row][1]};
  }
  return episodes;
}

ShardEpisodes::ShardEpisodes(IndexRange shards, int64_t envs_per_shard)
    : shards_(shards),
      envs_per_shard_(envs_per_shard),
      trackers_(shards.count, EpisodeTracker(envs_per_shard)) {}

std::vector<Episode> ShardEpisodes::Add(
    const TensorDict& rollout, const std::vector<UnrollOrigin>& origins) {
  const RewardsAndDones outcomes(rollout);
  std::vector<Episode> ended;
  for (int64_t first_row = 0; const UnrollOrigin& origin : origins) {
    EpisodeTracker& tracker = trackers_.at(origin.shard - shards_.first);
    if (origin.restarted) tracker = EpisodeTracker(envs_per_shard_);
    std::ranges::copy(tracker.Add(outcomes, first_row),
                      std::back_inserter(ended));
    first_row += envs_per_shard_;
  }
  return ended;
}

at::Tensor ShardEpisodes::Save() const {
  std::vector<Episode> running;
  for (const EpisodeTracker& tracker : trackers_) {
    for (int64_t row = 0; row < envs_per_shard_; ++row)
      running.push_back(tracker.running(row));
  }
  return AsRows(running);
}

void ShardEpisodes::Load(const at::Tensor& all) {
  for (int64_t shard = shards_.first; EpisodeTracker& tracker : trackers_) {
    tracker = EpisodeTracker(
        AsEpisodes(all.narrow(0, envs_per_shard_ * shard++, envs_per_shard_)));
  }
}

}  // namespace tandem::internal
