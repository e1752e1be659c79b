#include "tandem/distributed/wire/opponent_pool.h"

#include "tandem/tensordict/key_ops.h"

namespace tandem::internal {

TensorDict WithoutPool(const TensorDict& weights) {
  return weights.Contains(kPool) ? Exclude(weights, {kPool}) : weights;
}

std::vector<std::string> PoolIn(const TensorDict& weights) {
  return weights.Contains(kPool) ? weights.GetNested(kPool).Keys()
                                 : std::vector<std::string>();
}

std::vector<FramePtr> SentWeights::FramesFor(const SealedWeightsPtr& weights) {
  std::vector<FramePtr> frames;
  if (last_.lock() == weights) return frames;
  std::set<std::string> pool;
  for (const auto& [id, frame] : weights->pool) {
    if (!pool_.contains(id)) frames.push_back(frame);
    pool.insert(id);
  }
  frames.push_back(weights->frame);
  last_ = weights;
  pool_ = std::move(pool);
  return frames;
}

}  // namespace tandem::internal
