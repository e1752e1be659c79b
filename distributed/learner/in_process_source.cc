#include "tandem/distributed/learner/in_process_source.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"

namespace tandem::internal {

absl::Status InProcessSource::Start(const Position& position) {
  round_ = position.rounds;
  weights_ = position.weights;
  for (int64_t index = position.first_shard;
       const Position::Shard& shard : position.shards) {
    runner_->Place(index, shard.snapshot);
    orders_.push_back(
        {.shard = index++, .unroll = shard.unrolls, .restart = shard.lost()});
  }
  return absl::OkStatus();
}

void InProcessSource::Publish(const TensorDict& weights) {
  weights_.push_back(weights);
  while (std::ssize(weights_) > lag_ + 1) weights_.pop_front();
}

absl::StatusOr<Unrolls> InProcessSource::Next() {
  Unrolls round;
  for (Scheduler::Order& order : orders_) {
    order.version = round_ + 1 - std::ssize(weights_);
    try {
      round.push_back(
          {order,
           Upload(runner_->Collect(order.shard, order.unroll, weights_.front()),
                  learner_),
           runner_->Save(order.shard), runner_->TakeNotes(order.shard)});
    } catch (...) {
      return absl::AbortedError(absl::StrCat(
          "shard ", order.shard, " failed at unroll ", order.unroll, ": ",
          StatusOfCurrentException().message()));
    }
    order = {.shard = order.shard, .unroll = order.unroll + 1};
  }
  ++round_;
  return round;
}

}  // namespace tandem::internal
