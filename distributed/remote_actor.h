#ifndef TANDEM_DISTRIBUTED_REMOTE_ACTOR_H_
#define TANDEM_DISTRIBUTED_REMOTE_ACTOR_H_

#include "absl/status/status.h"
#include "tandem/distributed/actor_options.h"

namespace tandem {

// Does what `tandem actor` does, for a program with its own `main`: collects in
// this thread, or in the processes of an actor host. Returns OK when the job
// has finished.
//
// Call it as the only work of a process. It adopts the job's SetKernelsEnabled
// setting. If a simulator hangs in a step, it tells the learner and exits the
// process with status 1, since the step cannot be unwound.
absl::Status RunActor(const RemoteActorOptions& options);

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_REMOTE_ACTOR_H_
