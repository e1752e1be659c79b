#ifndef TANDEM_TRAINERS_RUN_SHARD_EPISODES_H_
#define TANDEM_TRAINERS_RUN_SHARD_EPISODES_H_

#include <cstdint>
#include <vector>

#include "tandem/distributed/distributed_collector.h"
#include "tandem/distributed/learner/index_range.h"
#include "tandem/envs/rollouts/episode_tracker.h"

namespace tandem::internal {

// An EpisodeTracker for each of a learner's shards.
class ShardEpisodes {
 public:
  ShardEpisodes(IndexRange shards, int64_t envs_per_shard);

  // The episodes that ended in a round.
  std::vector<Episode> Add(const TensorDict& rollout,
                           const std::vector<UnrollOrigin>& origins);

  // Those under way, AsRows. Load takes those of all the job's shards.
  at::Tensor Save() const;
  void Load(const at::Tensor& all);

 private:
  IndexRange shards_;
  int64_t envs_per_shard_;
  std::vector<EpisodeTracker> trackers_;
};

// A row for each: its length, and its return. In float64.
at::Tensor AsRows(const std::vector<Episode>& episodes);
std::vector<Episode> AsEpisodes(const at::Tensor& rows);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_SHARD_EPISODES_H_
