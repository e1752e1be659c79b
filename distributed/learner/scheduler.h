#ifndef TANDEM_DISTRIBUTED_LEARNER_SCHEDULER_H_
#define TANDEM_DISTRIBUTED_LEARNER_SCHEDULER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace tandem::internal {

using ActorId = int64_t;

// Hands shards to actors, accepts each unroll exactly once, and forms rounds of
// as many unrolls as there are shards. A shard has at most one unroll under
// way, which starts only if a round will be able to take it in time: so actors
// are never more than `lag` rounds ahead. Owns no socket or clock: callers
// report what happened and carry out what Poll returns. Not thread-safe.
class Scheduler {
 public:
  // A shard that fails this often in a row ends the job.
  static constexpr int kMaxTries = 4;

  struct Start {
    int64_t unroll = 0;
    // It has begun, and there is no snapshot to go on from.
    bool lost = false;
  };

  struct Options {
    int64_t first_shard = 0;
    std::vector<Start> shards;
    // Rounds that were taken before, each after a version of the weights had
    // been published.
    int64_t rounds = 0;
    // Round k has unroll k of each shard, collected with version k - lag; or,
    // if `async`, any unrolls that are collected with that version or a later
    // one.
    int64_t lag = 0;
    bool async = false;
  };

  struct UnrollTask {
    int64_t shard = 0;
    int64_t unroll = 0;
    int64_t version = 0;
    // Its episodes start anew, for lack of a snapshot.
    bool restart = false;
  };

  struct Assignment : UnrollTask {
    ActorId actor = 0;
    // The actor must first build the shard, from its last snapshot.
    bool place = false;
    // A live actor that should now drop the shard.
    std::optional<ActorId> taken_from;
  };

  explicit Scheduler(const Options& plan);

  // Ids must not be reused. Actors get shards in proportion to their
  // `processes`.
  void AddActor(ActorId actor, int processes = 1);
  // A spare one gets no shards, and gives up those that can move.
  void SetSpare(ActorId actor, bool spare);
  // Frees the actor's shards. Fails if one has now used up its tries.
  absl::Status RemoveActor(ActorId actor, std::string_view reason);

  // The version of the weights for the next round exists. Returns its number.
  int64_t Publish() { return published_++; }
  // No earlier one will be asked for again.
  int64_t OldestVersion() const { return rounds_ - lag_; }

  // The actor has begun on a shard that was just placed there. Only then does
  // its death count against the shard, so that one handed to several dead
  // actors in turn is not blamed.
  void Started(ActorId actor, int64_t shard);

  // Whether this is the unroll that the actor was asked for.
  bool Expects(ActorId actor, int64_t shard, int64_t unroll);
  // Likewise, and if so it is now done.
  bool Accept(ActorId actor, int64_t shard, int64_t unroll, bool has_snapshot);

  // The actor gave the shard up, which goes to another if there is one. Fails
  // if that was its last try.
  absl::Status Fail(ActorId actor, int64_t shard, std::string_view reason);

  // As RemoveActor, for one shard that the actor has been asked to collect.
  absl::Status Lose(ActorId actor, int64_t shard, std::string_view reason);

  // The actors that have just failed for the kMaxTries-th time in a row where
  // another then succeeded.
  std::vector<ActorId> TakeFaulty() { return std::exchange(faulty_, {}); }

  // All that can start now. Shards stay where they are, except to even out the
  // load, and one without snapshots moves only when it must, and then once
  // more.
  std::vector<Assignment> Poll();

  // The next round, by shard and then by unroll, if its version is published
  // and it is complete. Otherwise it is empty.
  std::vector<UnrollTask> TakeRound();

 private:
  struct Shard {
    UnrollTask order;  // The one under way, or the next.
    std::optional<ActorId> owner;
    bool busy = false;
    bool suspect = false;  // Started, and not yet accepted.
    bool movable = true;
    // It has lost its actor, and with that its episodes. So it may move once
    // more without a snapshot, or the actor's replacement would idle.
    bool displaced = false;
    // Where the next unroll has failed.
    std::vector<ActorId> failed_on;
  };

  struct Actor {
    int processes = 1;
    std::set<int64_t> shards;  // By index.
    bool spare = false;
    int faults = 0;

    double LoadWith(int64_t more) const {
      return static_cast<double>(std::ssize(shards) + more) / processes;
    }
  };

  std::optional<int64_t> VersionFor(int64_t unroll) const;
  std::optional<Assignment> Assign(Shard& shard, int64_t version);
  bool IsRoundReady() const;
  Shard* BusyOn(ActorId actor, int64_t shard);
  void SetIdle(Shard& shard);
  void Disown(Shard& shard);
  absl::Status Displace(Shard& shard, ActorId actor, std::string_view reason);
  // Keeps `loads_` true.
  template <typename Change>
  void Update(ActorId actor, Change change);
  static absl::Status CountFailure(Shard& shard, ActorId actor,
                                   std::string_view reason);

  int64_t first_shard_;
  int64_t lag_;
  bool async_;
  int64_t rounds_;
  int64_t published_;
  std::vector<Shard> shards_;
  std::set<std::pair<int64_t, int64_t>> idle_;  // Next unroll, and index.

  std::map<ActorId, Actor> actors_;
  // Of those that are not spare, with one more shard.
  std::set<std::pair<double, ActorId>> loads_;

  std::vector<ActorId> faulty_;

  // By the number that says which round must take them: the unroll's, or if
  // async the version's.
  std::map<int64_t, std::deque<UnrollTask>> done_;
  std::map<int64_t, int64_t> busy_by_version_;
  int64_t done_count_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_SCHEDULER_H_
