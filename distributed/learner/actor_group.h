#ifndef TANDEM_DISTRIBUTED_LEARNER_ACTOR_GROUP_H_
#define TANDEM_DISTRIBUTED_LEARNER_ACTOR_GROUP_H_

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/learner/group_pump.h"
#include "tandem/distributed/net/transport.h"
#include "tandem/distributed/wire/messages.h"

namespace tandem::internal {

// An error unless an actor may serve the collective transport.
absl::Status CheckFitsGroup(const HelloMessage& hello,
                            const ReadyMessage& ready,
                            const GroupOptions& learners);

// The collective transport: a learner and a fixed set of actors, whose tensors
// go through a Group while their messages still go over TCP. It is used on the
// transport's thread, and calls back on that.
class ActorGroup {
 public:
  struct Callbacks {
    std::function<void(ConnectionId)> on_invited;
    std::function<void()> on_formed;
    std::function<void(const absl::Status&)> on_broken;
  };

  // Invites the actors. `gpus` has for each the UUID of its GPU, if NCCL can
  // use it, and `device` is the learner's.
  ActorGroup(const std::map<ConnectionId, std::string>& gpus, at::Device device,
             const GroupOptions& learners, const ActorOptions& options,
             Transport& transport, Callbacks callbacks);

  bool Has(ConnectionId id) const { return ranks_.contains(id); }

  void Send(ConnectionId id, const TensorDict& weights);
  void Receive(ConnectionId id,
               std::function<void(const TensorDict&)> on_received);

 private:
  void Invite(const std::string& store);

  Transport& transport_;
  const Callbacks callbacks_;
  std::map<ConnectionId, int> ranks_;
  GroupMessage invitation_;
  std::unique_ptr<GroupPump> pump_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_ACTOR_GROUP_H_
