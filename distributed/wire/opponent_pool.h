// In self-play, published weights have a pool of opponents under kPool, each by
// an id that never stands for other weights. So each crosses a connection once.

#ifndef TANDEM_DISTRIBUTED_WIRE_OPPONENT_POOL_H_
#define TANDEM_DISTRIBUTED_WIRE_OPPONENT_POOL_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tandem/distributed/net/frame.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

inline constexpr const char* kPool = "pool";
// Beside it: the opponents' "ids", and the "chances" of meeting each.
inline constexpr const char* kLeague = "league";

// Shares the rest.
TensorDict WithoutPool(const TensorDict& weights);
std::vector<std::string> PoolIn(const TensorDict& weights);

// Drops the entries that `ids` lacks.
template <typename Value>
void KeepOnly(const std::vector<std::string>& ids,
              std::map<std::string, Value>& pool) {
  const std::set<std::string> kept(ids.begin(), ids.end());
  std::erase_if(pool,
                [&](const auto& entry) { return !kept.contains(entry.first); });
}

// One version of the weights, ready to be sent.
struct SealedWeights {
  FramePtr frame;
  std::map<std::string, FramePtr> pool;
};
using SealedWeightsPtr = std::shared_ptr<const SealedWeights>;

// What one connection has been sent.
class SentWeights {
 public:
  // What it lacks of these, in order.
  std::vector<FramePtr> FramesFor(const SealedWeightsPtr& weights);

 private:
  std::weak_ptr<const SealedWeights> last_;
  std::set<std::string> pool_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_WIRE_OPPONENT_POOL_H_
