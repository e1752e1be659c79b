#include "tandem/distributed/scheduler.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace tandem::internal {

Scheduler::Scheduler(int64_t shards, int64_t lag)
    : lag_(lag), shards_(shards) {}

void Scheduler::AddActor(ActorId actor) { load_.emplace(actor, 0); }

absl::Status Scheduler::RemoveActor(ActorId actor, std::string_view reason) {
  absl::Status status;
  for (int64_t index = 0; index < std::ssize(shards_); ++index) {
    Shard& shard = shards_[index];
    if (shard.owner != actor) continue;
    if (shard.suspect) status.Update(CountFailure(index, reason));
    Disown(shard);
  }
  load_.erase(actor);
  return status;
}

void Scheduler::Started(ActorId actor, int64_t shard) {
  if (Shard* found = BusyOn(actor, shard)) found->suspect = true;
}

bool Scheduler::Accept(ActorId actor, int64_t shard, int64_t unroll,
                       bool has_snapshot) {
  Shard* found = BusyOn(actor, shard);
  if (found == nullptr || found->next_unroll != unroll) return false;
  *found = {.next_unroll = unroll + 1, .owner = actor, .movable = has_snapshot};
  return true;
}

absl::Status Scheduler::Fail(ActorId actor, int64_t shard,
                             std::string_view reason) {
  Shard* found = BusyOn(actor, shard);
  if (found == nullptr) return absl::OkStatus();
  Disown(*found);
  return CountFailure(shard, reason);
}

std::vector<Scheduler::Assignment> Scheduler::Poll() {
  std::vector<Assignment> assignments;
  if (load_.empty()) return assignments;
  for (int64_t index = 0; index < std::ssize(shards_); ++index) {
    Shard& shard = shards_[index];
    const int64_t version = VersionFor(shard.next_unroll, lag_);
    if (shard.busy || version >= published_) continue;

    Assignment assignment = {
        .shard = index, .unroll = shard.next_unroll, .version = version};
    const auto least = std::ranges::min_element(
        load_, {}, [](const auto& entry) { return entry.second; });
    if (shard.owner && shard.movable &&
        load_[*shard.owner] > least->second + 1) {
      assignment.taken_from = shard.owner;
      Disown(shard);
    }
    if (!shard.owner) {
      shard.owner = least->first;
      ++least->second;
      assignment.place = true;
      assignment.restart = !shard.movable;
    }
    assignment.actor = *shard.owner;
    shard.busy = true;
    assignments.push_back(assignment);
  }
  return assignments;
}

int64_t Scheduler::CompleteRounds() const {
  return std::ranges::min(shards_, {}, &Shard::next_unroll).next_unroll;
}

Scheduler::Shard* Scheduler::BusyOn(ActorId actor, int64_t shard) {
  const bool busy = shard >= 0 && shard < std::ssize(shards_) &&
                    shards_[shard].busy && shards_[shard].owner == actor;
  return busy ? &shards_[shard] : nullptr;
}

void Scheduler::Disown(Shard& shard) {
  if (shard.owner) --load_[*shard.owner];
  shard.owner.reset();
  shard.busy = false;
  shard.suspect = false;
}

absl::Status Scheduler::CountFailure(int64_t shard, std::string_view reason) {
  if (++shards_[shard].failures < kMaxTries) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat(
      "shard ", shard, " failed ", kMaxTries, " times in a row at unroll ",
      shards_[shard].next_unroll, ": ", reason));
}

}  // namespace tandem::internal
