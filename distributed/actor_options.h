// The options of a job's local and remote actors. docs/cluster.md describes
// them.

#ifndef TANDEM_DISTRIBUTED_ACTOR_OPTIONS_H_
#define TANDEM_DISTRIBUTED_ACTOR_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tandem {

// An event about a job's actors. docs/training.md lists the names and their
// fields.
struct Event {
  using Value = std::variant<int64_t, std::string>;

  std::string name;
  std::vector<std::pair<std::string, Value>> fields;
};

enum class ActorTransport : uint8_t {
  // Actors may join and leave at any time.
  kTcp,
  // A fixed set of them forms a Group with its learner, through which unrolls
  // and weights travel. The loss of one is a failure.
  kCollective,
};

// The actors of one learner. No option changes the data, except that devices
// differ in rounding.
struct ActorOptions {
  // Actor processes to start here; one that dies is replaced. With 0, and
  // without remote_only, Next collects in the caller's thread and nothing
  // listens.
  int count = 0;
  // Starts none, whatever the count, and waits for `tandem actor` to connect.
  bool remote_only = false;
  // Collecting begins when this many have joined, and all local ones.
  int min_count = 1;
  // The devices of the local actors' policies, assigned round-robin across all
  // learners of a machine.
  std::vector<std::string> devices = {"cpu"};
  ActorTransport transport = ActorTransport::kTcp;

  // HOST:PORT. Port 0 picks a free one, and to any other the learner's local
  // rank is added. Beyond loopback it needs `token_file` or `insecure`.
  std::string listen = "127.0.0.1:0";
  // The host that actors connect to. By default that of `listen`, or this
  // machine's name if `listen` is a wildcard address.
  std::string advertise;
  // Actors that were not started here must have the same token, and use TLS.
  // Without one they must be this user's, on this machine.
  std::string token_file;
  // Without a token, lets in whoever can reach the port.
  bool insecure = false;
  // Admits actors that run another executable, and so may collect different
  // data.
  bool allow_other_builds = false;

  // The heartbeat timeout, after which an actor or the learner counts as dead.
  double timeout_s = 30;
  // The time limit for an actor to start or to build a shard, and for the job
  // to have no actor.
  double start_timeout_s = 300;
  double step_timeout_s = 300;  // For one step of a shard on an actor.

  // Called from any thread. It must not throw or block for long.
  std::function<void(const Event&)> on_event;
  // Polled while a call waits or collects. Once it returns true, the call
  // returns Cancelled.
  std::function<bool()> cancelled;
};

// The options of an actor that joins a job by itself, as `tandem actor` does.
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
  // Gets a message for the user when the actor joins, and when it starts
  // waiting.
  std::function<void(const std::string&)> on_news;
  // With 0 this process collects. Otherwise it is an actor host: it keeps this
  // many actor processes running behind one connection, which needs
  // tandem::Init in `main`. A `device` without an index, such as "cuda", is
  // assigned round-robin.
  int count = 0;
};

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_ACTOR_OPTIONS_H_
