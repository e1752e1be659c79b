#ifndef TANDEM_DISTRIBUTED_REMOTE_ACTOR_H_
#define TANDEM_DISTRIBUTED_REMOTE_ACTOR_H_

#include <functional>
#include <string>

#include "absl/status/status.h"

namespace tandem {

struct RemoteActorOptions {
  // The HOST:PORT of any of the job's learners.
  std::string learner;
  // The learner must have the same token. Without one it must be this user's,
  // on this machine, unless `insecure` is set: a learner decides what its
  // actors run.
  std::string token_file;
  bool insecure = false;
  // Where the policy runs.
  std::string device = "cpu";
  // How long to keep trying to reach the learner, at first and after each loss.
  double wait_s = 300;
  // Gets a line for the user when the actor has joined, and when it begins to
  // wait.
  std::function<void(const std::string&)> on_news;
};

// What `tandem actor` does, for a program with a `main` of its own: collects in
// this thread until the job is over, which is success.
//
// Meant to be all that a process does. It adopts the job's kernel switch, and
// since a simulator that is stuck in a step cannot be unwound, it then tells
// the learner and exits with status 1.
absl::Status RunActor(const RemoteActorOptions& options);

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_REMOTE_ACTOR_H_
