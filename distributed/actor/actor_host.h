#ifndef TANDEM_DISTRIBUTED_ACTOR_ACTOR_HOST_H_
#define TANDEM_DISTRIBUTED_ACTOR_ACTOR_HOST_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "tandem/distributed/actor/learner_link.h"
#include "tandem/distributed/actor/local_actors.h"

namespace tandem::internal {

struct ActorPoolSettings {
  // The number of actors, and their devices.
  ActorOptions pool;
  std::function<void(const std::string&)> on_news;
  // By default it makes LocalActors.
  std::function<std::unique_ptr<ActorPool>(const ActorOptions&,
                                           const Address& host,
                                           const std::string& private_token)>
      make_pool;
};

// As ServeLearners, for a host: one actor to the learners, which passes their
// orders on to a pool of actors on this machine. It builds nothing itself.
absl::Status HostActors(const LinkSettings& link,
                        const ActorPoolSettings& settings,
                        const std::function<void()>& on_joined);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ACTOR_ACTOR_HOST_H_
