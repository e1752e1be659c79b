#include "tandem/distributed/learner/weights_sealer.h"

#include <memory>
#include <string>

#include "tandem/distributed/wire/opponent_pool.h"

namespace tandem::internal {

Dispatcher::Weights WeightsSealer::Seal(int64_t version,
                                        const TensorDict& weights) {
  WeightsMessage message = {version, WithoutPool(weights), PoolIn(weights)};
  KeepOnly(message.pool, pool_);
  for (const std::string& id : message.pool) {
    if (!pool_.contains(id)) {
      pool_[id] =
          SealMessage(OpponentMessage{id, weights.GetNested({kPool, id})});
    }
  }
  if (by_group_) message.weights.reset();
  return {WithoutPool(weights), std::make_shared<SealedWeights>(SealedWeights{
                                    SealMessage(message), pool_})};
}

}  // namespace tandem::internal
