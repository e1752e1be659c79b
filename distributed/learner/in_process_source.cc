#include "tandem/distributed/learner/in_process_source.h"

#include <optional>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/distributed/actor/interleave.h"

namespace tandem::internal {

absl::Status InProcessSource::Start(const CollectorState& position) {
  round_ = position.rounds;
  weights_ = position.weights;
  for (int64_t index = position.first_shard;
       const CollectorState::Shard& shard : position.shards) {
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
  Unrolls round(orders_.size(), {.data = Upload({}, at::kCPU)});
  size_t begun = 0;
  size_t turn = 0;
  const auto begin = [&](bool /*idle*/) -> std::optional<size_t> {
    if (begun == orders_.size()) return std::nullopt;
    turn = begun++;
    runner_->Begin(orders_[turn].shard, orders_[turn].unroll, weights_.front());
    return turn;
  };
  const auto advance = [&](size_t index) {
    turn = index;
    Scheduler::UnrollTask& order = orders_[turn];
    const std::optional<TensorDict> data = runner_->Advance(order.shard);
    if (!data) return true;
    order.version = round_ + 1 - std::ssize(weights_);
    round[turn] = {order, Upload(*data, learner_), runner_->Save(order.shard),
                   runner_->TakeNotes(order.shard)};
    order = {.shard = order.shard, .unroll = order.unroll + 1};
    return false;
  };
  try {
    Interleave<size_t>(runner_->overlap(), begin, advance);
  } catch (...) {
    return absl::AbortedError(absl::StrCat(
        "shard ", orders_[turn].shard, " failed at unroll ",
        orders_[turn].unroll, ": ", StatusOfCurrentException().message()));
  }
  ++round_;
  return round;
}

}  // namespace tandem::internal
