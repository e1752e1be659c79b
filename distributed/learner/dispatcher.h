#ifndef TANDEM_DISTRIBUTED_LEARNER_DISPATCHER_H_
#define TANDEM_DISTRIBUTED_LEARNER_DISPATCHER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "tandem/distributed/learner/round_source.h"
#include "tandem/distributed/learner/scheduler.h"
#include "tandem/distributed/net/frame.h"
#include "tandem/distributed/wire/opponent_pool.h"

namespace tandem::internal {

// Holds the data that a Scheduler's decisions are about: it turns assignments
// into messages, and unrolls into rounds. Not thread-safe.
class Dispatcher {
 public:
  struct Weights {
    // Without any pool.
    TensorDict tensors;
    SealedWeightsPtr sealed;
  };

  // `seal` is called for each of the position's weights.
  Dispatcher(
      const Job& job, const CollectorState& position,
      const std::function<Weights(int64_t version, const TensorDict&)>& seal);

  Scheduler& scheduler() { return scheduler_; }

  void Publish(Weights weights) {
    weights_[scheduler_.Publish()] = std::move(weights);
  }
  // Throws if no actor can need that version.
  const TensorDict& WeightsOf(int64_t version) const {
    return weights_.at(version).tensors;
  }

  // As in Scheduler.
  absl::Status RemoveActor(ActorId actor, std::string_view reason);
  bool Accept(ActorId actor, int64_t shard, int64_t unroll, Upload data,
              std::optional<TensorDict> snapshot, UnrollNotes notes);
  Unrolls TakeRound();

  // What is to be sent now, in this order.
  std::vector<std::pair<ActorId, FramePtr>> Poll();

 private:
  Scheduler scheduler_;
  std::map<int64_t, Weights> weights_;  // By version, while still needed.
  std::map<ActorId, SentWeights> sent_;
  std::map<int64_t, std::optional<TensorDict>> snapshots_;  // By shard.
  std::map<std::pair<int64_t, int64_t>, Unroll>
      unrolls_;  // By shard and number.
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_DISPATCHER_H_
