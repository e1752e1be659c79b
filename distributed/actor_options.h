#ifndef TANDEM_DISTRIBUTED_ACTOR_OPTIONS_H_
#define TANDEM_DISTRIBUTED_ACTOR_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tandem {

// Something that happened to a job's actors. docs/training.md lists the names
// and their fields.
struct Event {
  using Value = std::variant<int64_t, std::string>;

  std::string name;
  std::vector<std::pair<std::string, Value>> fields;
};

// Who collects a job. None of this changes the data.
struct ActorOptions {
  static constexpr int kMaxCount = 1024;
  static constexpr double kMinTimeoutSeconds = 1;
  static constexpr double kMaxTimeoutSeconds = 1e7;

  // Actor processes to start here; one that dies is replaced. With 0, and
  // without remote_only, Next collects in the caller's thread and nothing
  // listens.
  int count = 0;

  // Starts none, whatever the count, and waits for `tandem actor` to connect.
  bool remote_only = false;

  // A loopback HOST:PORT. Port 0 picks a free one.
  std::string listen = "127.0.0.1:0";

  // Silence after which an actor, or the learner, counts as dead.
  double timeout_s = 30;
  // For an actor to start or to build a shard, and to be without any.
  double start_timeout_s = 300;
  double step_timeout_s = 300;  // For one step of a shard on an actor.

  // Called as things happen, from another thread. Must not throw or block for
  // long.
  std::function<void(const Event&)> on_event;

  // Polled while a call waits or collects. Once it returns true, the call
  // returns Cancelled.
  std::function<bool()> cancelled;
};

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_ACTOR_OPTIONS_H_
