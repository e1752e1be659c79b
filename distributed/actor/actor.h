#ifndef TANDEM_DISTRIBUTED_ACTOR_ACTOR_H_
#define TANDEM_DISTRIBUTED_ACTOR_ACTOR_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/actor/actor_host.h"
#include "tandem/distributed/actor_options.h"

namespace tandem::internal {

struct ActorSettings {
  RemoteActorOptions options;
  // Asked before each attempt, in place of `options.learner`. NotFound means
  // "not yet", and AlreadyExists that the job has its result.
  std::function<absl::StatusOr<std::string>()> find_learner;
  // From the learner that started this process, which will start another rather
  // than take it back.
  std::string private_token;
  // For a host.
  decltype(ActorPoolSettings::make_pool) make_pool;
};

// RunActor, with these additions.
absl::Status KeepJoining(const ActorSettings& settings);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ACTOR_ACTOR_H_
