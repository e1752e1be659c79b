#ifndef TANDEM_DISTRIBUTED_SCHEDULER_H_
#define TANDEM_DISTRIBUTED_SCHEDULER_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace tandem::internal {

using ActorId = int64_t;

// The weights that unroll k of every shard is collected with.
constexpr int64_t VersionFor(int64_t unroll, int64_t lag) {
  return std::max<int64_t>(0, unroll - lag);
}

// Hands shards to actors and accepts each unroll exactly once. A shard has at
// most one unroll under way, which starts only when its weights are published:
// so actors are never more than `lag` rounds ahead. Owns no socket or clock:
// callers report what happened and carry out what Poll returns. Not
// thread-safe.
class Scheduler {
 public:
  // A shard that fails this often in a row ends the job.
  static constexpr int kMaxTries = 4;

  struct Assignment {
    ActorId actor = 0;
    int64_t shard = 0;
    int64_t unroll = 0;
    int64_t version = 0;
    // The actor must first build the shard, from its last snapshot.
    bool place = false;
    // There is no such snapshot, so its episodes start anew.
    bool restart = false;
    // A live actor that should now drop the shard.
    std::optional<ActorId> taken_from;
  };

  Scheduler(int64_t shards, int64_t lag);

  // Ids must not be reused.
  void AddActor(ActorId actor);

  // Frees the actor's shards. Fails if one has now used up its tries.
  absl::Status RemoveActor(ActorId actor, std::string_view reason);

  // The next version of the weights exists, starting with 0.
  void Publish() { ++published_; }

  // The actor has begun on a shard that was just placed there. Only then does
  // its death count against the shard, so that one handed to several dead
  // actors in turn is not blamed.
  void Started(ActorId actor, int64_t shard);

  // Whether this is the unroll that the actor was asked for. If so, it is now
  // done.
  bool Accept(ActorId actor, int64_t shard, int64_t unroll, bool has_snapshot);

  // The actor gave the shard up. Fails if that was its last try.
  absl::Status Fail(ActorId actor, int64_t shard, std::string_view reason);

  // All that can start now. Shards stay where they are, except to even out the
  // load, and one without snapshots moves only when it must.
  std::vector<Assignment> Poll();

  // The number of rounds whose unrolls have all been accepted.
  int64_t CompleteRounds() const;

 private:
  struct Shard {
    int64_t next_unroll = 0;
    std::optional<ActorId> owner;
    bool busy = false;
    bool suspect = false;  // Started, and not yet accepted.
    bool movable = true;
    int failures = 0;
  };

  Shard* BusyOn(ActorId actor, int64_t shard);
  void Disown(Shard& shard);
  absl::Status CountFailure(int64_t shard, std::string_view reason);

  int64_t lag_;
  int64_t published_ = 0;
  std::vector<Shard> shards_;
  std::map<ActorId, int64_t> load_;  // Shards owned.
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_SCHEDULER_H_
