#include "tandem/distributed/learner/dispatcher.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "tandem/distributed/wire/messages.h"

namespace tandem::internal {
namespace {

Scheduler::Options PlanFor(const Job& job, const CollectorState& position) {
  Scheduler::Options plan = {.first_shard = position.first_shard,
                             .rounds = position.rounds,
                             .lag = LagOf(job),
                             .async = job.mode == ScheduleMode::kAsync};
  for (const CollectorState::Shard& shard : position.shards)
    plan.shards.push_back({.unroll = shard.unrolls, .lost = shard.lost()});
  return plan;
}

}  // namespace

Dispatcher::Dispatcher(
    const Job& job, const CollectorState& position,
    const std::function<Weights(int64_t version, const TensorDict&)>& seal)
    : scheduler_(PlanFor(job, position)) {
  for (int64_t index = position.first_shard;
       const CollectorState::Shard& shard : position.shards) {
    snapshots_[index++] = shard.snapshot;
  }
  for (int64_t version = position.rounds - std::ssize(position.weights);
       const TensorDict& weights : position.weights) {
    weights_[version] = seal(version, weights);
    ++version;
  }
}

absl::Status Dispatcher::RemoveActor(ActorId actor, std::string_view reason) {
  sent_.erase(actor);
  return scheduler_.RemoveActor(actor, reason);
}

bool Dispatcher::Accept(ActorId actor, int64_t shard, int64_t unroll,
                        Upload data, std::optional<TensorDict> snapshot,
                        UnrollNotes notes) {
  if (!scheduler_.Accept(actor, shard, unroll, snapshot.has_value()))
    return false;
  snapshots_[shard] = snapshot;
  unrolls_.emplace(std::pair(shard, unroll),
                   Unroll{.data = std::move(data),
                          .snapshot = std::move(snapshot),
                          .notes = std::move(notes)});
  return true;
}

Unrolls Dispatcher::TakeRound() {
  Unrolls round;
  for (const Scheduler::UnrollTask& order : scheduler_.TakeRound()) {
    round.push_back(
        std::move(unrolls_.extract({order.shard, order.unroll}).mapped()));
    round.back().order = order;
  }
  weights_.erase(weights_.begin(),
                 weights_.lower_bound(scheduler_.OldestVersion()));
  return round;
}

std::vector<std::pair<ActorId, FramePtr>> Dispatcher::Poll() {
  std::vector<std::pair<ActorId, FramePtr>> frames;
  for (const Scheduler::Assignment& order : scheduler_.Poll()) {
    if (order.taken_from) {
      frames.emplace_back(*order.taken_from,
                          SealMessage(ReleaseMessage{order.shard}));
    }
    for (const FramePtr& frame :
         sent_[order.actor].FramesFor(weights_.at(order.version).sealed))
      frames.emplace_back(order.actor, frame);
    frames.emplace_back(order.actor,
                        SealMessage(CollectMessage{
                            .shard = order.shard,
                            .unroll = order.unroll,
                            .place = order.place,
                            .snapshot = order.place ? snapshots_.at(order.shard)
                                                    : std::nullopt}));
  }
  return frames;
}

}  // namespace tandem::internal
