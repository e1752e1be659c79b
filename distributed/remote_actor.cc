#include "tandem/distributed/remote_actor.h"

#include "tandem/distributed/actor/actor.h"

namespace tandem {

absl::Status RunActor(const RemoteActorOptions& options) {
  return internal::KeepJoining(
      {.options = options, .find_learner = [&] { return options.learner; }});
}

}  // namespace tandem
