#ifndef TANDEM_DISTRIBUTED_ACTOR_H_
#define TANDEM_DISTRIBUTED_ACTOR_H_

#include <functional>

#include "absl/status/status.h"
#include "tandem/distributed/net/address.h"

namespace tandem::internal {

struct ActorSettings {
  Address learner;
  double patience_s = 10;  // For the learner to accept the connection.
  bool spawned = false;    // By that learner.
  std::function<void()> on_joined;
};

// Collects for a learner, in this thread, until that says the job is over,
// which is success.
//
// Meant to be all that a process does: it adopts the job's kernel switch, and
// since a simulator that is stuck in a step cannot be unwound, it then tells
// the learner and exits with status 1.
absl::Status RunActor(const ActorSettings& settings);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ACTOR_H_
