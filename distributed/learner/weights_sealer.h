#ifndef TANDEM_DISTRIBUTED_LEARNER_WEIGHTS_SEALER_H_
#define TANDEM_DISTRIBUTED_LEARNER_WEIGHTS_SEALER_H_

#include <cstdint>
#include <map>
#include <string>

#include "tandem/distributed/learner/dispatcher.h"
#include "tandem/distributed/wire/messages.h"

namespace tandem::internal {

// Turns published weights into the frames that actors get. Each opponent of a
// self-play pool is sealed only once. Not thread-safe.
class WeightsSealer {
 public:
  // With `by_group`, frames only announce the weights, which an ActorGroup
  // carries.
  explicit WeightsSealer(bool by_group) : by_group_(by_group) {}

  Dispatcher::Weights Seal(int64_t version, const TensorDict& weights);

 private:
  bool by_group_;
  std::map<std::string, FramePtr> pool_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_WEIGHTS_SEALER_H_
