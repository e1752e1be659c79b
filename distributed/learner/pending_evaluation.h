#ifndef TANDEM_DISTRIBUTED_LEARNER_PENDING_EVALUATION_H_
#define TANDEM_DISTRIBUTED_LEARNER_PENDING_EVALUATION_H_

#include <optional>
#include <utility>

#include "tandem/distributed/learner/scheduler.h"
#include "tandem/distributed/net/transport.h"

namespace tandem::internal {

// An evaluation that some actor is to do. If that one is lost, another takes it
// over. Not thread-safe.
class PendingEvaluation {
 public:
  // None.
  PendingEvaluation() = default;
  explicit PendingEvaluation(FramePtr order) : order_(std::move(order)) {}

  bool NeedsActor() const { return order_ != nullptr && !actor_; }
  bool IsWith(ConnectionId id) const { return actor_ == id; }

  void GiveTo(ConnectionId id, Transport& transport) {
    actor_ = id;
    transport.Send(id, order_);
  }

  // For any actor that is lost. Returns whether to give the evaluation up.
  bool Lose(ConnectionId id) {
    if (!IsWith(id)) return false;
    actor_.reset();
    return ++losses_ == Scheduler::kMaxTries;
  }

 private:
  FramePtr order_;
  std::optional<ConnectionId> actor_;
  int losses_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_PENDING_EVALUATION_H_
