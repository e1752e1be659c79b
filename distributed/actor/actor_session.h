#ifndef TANDEM_DISTRIBUTED_ACTOR_ACTOR_SESSION_H_
#define TANDEM_DISTRIBUTED_ACTOR_ACTOR_SESSION_H_

#include <c10/core/Device.h>

#include <functional>

#include "absl/status/status.h"
#include "tandem/distributed/actor/learner_link.h"

namespace tandem::internal {

// An actor's work from joining a job's learners to losing one, or to the job's
// end, which is success. Unavailable means that it is worth joining again.
// Nothing of it outlasts the call.
absl::Status ServeLearners(const LinkSettings& settings, at::Device device,
                           const std::function<void()>& on_joined);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ACTOR_ACTOR_SESSION_H_
