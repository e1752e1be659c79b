#include "tandem/distributed/learner/scheduler.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace tandem::internal {

Scheduler::Scheduler(const Options& plan)
    : first_shard_(plan.first_shard),
      lag_(plan.lag),
      async_(plan.async),
      rounds_(plan.rounds),
      published_(plan.rounds) {
  for (const Start& start : plan.shards) {
    const int64_t index = std::ssize(shards_);
    shards_.push_back(
        {.order = {.shard = first_shard_ + index, .unroll = start.unroll},
         .movable = !start.lost});
    idle_.emplace(start.unroll, index);
  }
}

template <typename Change>
void Scheduler::Update(ActorId actor, Change change) {
  Actor& found = actors_[actor];
  loads_.erase({found.LoadWith(1), actor});
  change(found);
  if (!found.spare) loads_.emplace(found.LoadWith(1), actor);
}

void Scheduler::AddActor(ActorId actor, int processes) {
  Update(actor, [&](Actor& added) { added.processes = processes; });
}

void Scheduler::SetSpare(ActorId actor, bool spare) {
  if (actors_.contains(actor))
    Update(actor, [&](Actor& own) { own.spare = spare; });
}

absl::Status Scheduler::RemoveActor(ActorId actor, std::string_view reason) {
  absl::Status status;
  if (!actors_.contains(actor)) return status;
  SetSpare(actor, true);
  for (const std::set<int64_t>& own = actors_.at(actor).shards; !own.empty();)
    status.Update(Displace(shards_[*own.begin()], actor, reason));
  actors_.erase(actor);
  return status;
}

absl::Status Scheduler::Lose(ActorId actor, int64_t shard,
                             std::string_view reason) {
  Shard* found = BusyOn(actor, shard);
  return found == nullptr ? absl::OkStatus() : Displace(*found, actor, reason);
}

absl::Status Scheduler::Displace(Shard& shard, ActorId actor,
                                 std::string_view reason) {
  absl::Status status =
      shard.suspect ? CountFailure(shard, actor, reason) : absl::OkStatus();
  Disown(shard);
  SetIdle(shard);
  shard.displaced = true;
  return status;
}

bool Scheduler::Expects(ActorId actor, int64_t shard, int64_t unroll) {
  const Shard* found = BusyOn(actor, shard);
  return found != nullptr && found->order.unroll == unroll;
}

void Scheduler::Started(ActorId actor, int64_t shard) {
  if (Shard* found = BusyOn(actor, shard)) found->suspect = true;
}

bool Scheduler::Accept(ActorId actor, int64_t shard, int64_t unroll,
                       bool has_snapshot) {
  if (!Expects(actor, shard, unroll)) return false;
  Shard* found = BusyOn(actor, shard);
  done_[async_ ? found->order.version : unroll].push_back(found->order);
  ++done_count_;
  ++found->order.unroll;
  found->order.restart = false;
  found->movable = has_snapshot;
  if (has_snapshot) found->displaced = false;
  for (const ActorId other : std::exchange(found->failed_on, {})) {
    if (other != actor && actors_.contains(other) &&
        ++actors_.at(other).faults == kMaxTries) {
      faulty_.push_back(other);
    }
  }
  actors_.at(actor).faults = 0;
  SetIdle(*found);
  return true;
}

absl::Status Scheduler::Fail(ActorId actor, int64_t shard,
                             std::string_view reason) {
  Shard* found = BusyOn(actor, shard);
  if (found == nullptr) return absl::OkStatus();
  Disown(*found);
  SetIdle(*found);
  return CountFailure(*found, actor, reason);
}

std::vector<Scheduler::Assignment> Scheduler::Poll() {
  std::vector<Assignment> assignments;
  for (auto next = idle_.begin(); next != idle_.end() && !actors_.empty();) {
    const std::optional<int64_t> version = VersionFor(next->first);
    if (!version) break;
    const std::optional<Assignment> assignment =
        Assign(shards_[next->second], *version);
    if (assignment) assignments.push_back(*assignment);
    next = assignment ? idle_.erase(next) : std::next(next);
  }
  return assignments;
}

std::vector<Scheduler::UnrollTask> Scheduler::TakeRound() {
  std::vector<UnrollTask> round;
  if (!IsRoundReady()) return round;
  while (round.size() < shards_.size()) {
    std::deque<UnrollTask>& oldest = done_.begin()->second;
    round.push_back(oldest.front());
    oldest.pop_front();
    if (oldest.empty()) done_.erase(done_.begin());
  }
  done_count_ -= std::ssize(round);
  ++rounds_;
  std::ranges::stable_sort(round, {}, &UnrollTask::shard);
  return round;
}

std::optional<int64_t> Scheduler::VersionFor(int64_t unroll) const {
  const int64_t version =
      async_ ? published_ - 1 : std::max<int64_t>(0, unroll - lag_);
  if (version < 0 || version >= published_) return std::nullopt;
  // The rounds up to the last that may take this version must have room for all
  // that has been started.
  const int64_t started = done_count_ + std::ssize(shards_) - std::ssize(idle_);
  if (async_ && started >= (version + lag_ + 1 - rounds_) * std::ssize(shards_))
    return std::nullopt;
  return version;
}

std::optional<Scheduler::Assignment> Scheduler::Assign(Shard& shard,
                                                       int64_t version) {
  Assignment assignment;
  if (shard.owner && (shard.movable || shard.displaced) && !loads_.empty()) {
    const Actor& owner = actors_.at(*shard.owner);
    if (owner.spare || owner.LoadWith(0) > loads_.begin()->first) {
      shard.displaced = false;
      assignment.taken_from = shard.owner;
      Disown(shard);
    }
  }
  if (shard.owner) {
    assignment.actor = *shard.owner;
  } else {
    if (loads_.empty()) return std::nullopt;
    const auto untried = std::ranges::find_if(loads_, [&](const auto& load) {
      return std::ranges::count(shard.failed_on, load.second) == 0;
    });
    shard.owner = assignment.actor =
        (untried != loads_.end() ? untried : loads_.begin())->second;
    Update(assignment.actor, [&](Actor& owner) {
      owner.shards.insert(shard.order.shard - first_shard_);
    });
    assignment.place = true;
    shard.order.restart = !shard.movable;
  }
  shard.busy = true;
  shard.order.version = version;
  ++busy_by_version_[version];
  static_cast<UnrollTask&>(assignment) = shard.order;
  return assignment;
}

bool Scheduler::IsRoundReady() const {
  const int64_t size = std::ssize(shards_);
  if (published_ <= rounds_ || done_count_ < size) return false;
  if (!async_) {
    return done_.begin()->second.size() == shards_.size() &&
           done_.begin()->first == rounds_;
  }
  // The round takes the oldest that are done. What it leaves must fit the later
  // rounds that may still take it.
  int64_t done = 0;
  int64_t busy = 0;
  for (int64_t later = 0; later <= lag_; ++later) {
    const int64_t version = OldestVersion() + later;
    if (done_.contains(version)) done += std::ssize(done_.at(version));
    if (busy_by_version_.contains(version))
      busy += busy_by_version_.at(version);
    if (busy + std::max<int64_t>(done - size, 0) > later * size) return false;
  }
  return true;
}

Scheduler::Shard* Scheduler::BusyOn(ActorId actor, int64_t shard) {
  if (shard < first_shard_ || shard >= first_shard_ + std::ssize(shards_))
    return nullptr;
  Shard& found = shards_[shard - first_shard_];
  return found.busy && found.owner == actor ? &found : nullptr;
}

void Scheduler::SetIdle(Shard& shard) {
  if (std::exchange(shard.busy, false) &&
      --busy_by_version_[shard.order.version] == 0) {
    busy_by_version_.erase(shard.order.version);
  }
  shard.suspect = false;
  idle_.emplace(shard.order.unroll, shard.order.shard - first_shard_);
}

void Scheduler::Disown(Shard& shard) {
  if (shard.owner) {
    Update(*shard.owner, [&](Actor& owner) {
      owner.shards.erase(shard.order.shard - first_shard_);
    });
  }
  shard.owner.reset();
}

absl::Status Scheduler::CountFailure(Shard& shard, ActorId actor,
                                     std::string_view reason) {
  shard.failed_on.push_back(actor);
  if (shard.failed_on.size() < kMaxTries) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat(
      "shard ", shard.order.shard, " failed ", kMaxTries,
      " times in a row at unroll ", shard.order.unroll, ": ", reason));
}

}  // namespace tandem::internal
