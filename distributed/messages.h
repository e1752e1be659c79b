// What a learner and an actor say to each other. docs/protocol.md has the order
// and the layouts.

#ifndef TANDEM_DISTRIBUTED_MESSAGES_H_
#define TANDEM_DISTRIBUTED_MESSAGES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/statusor.h"
#include "tandem/distributed/job.h"
#include "tandem/distributed/net/frame.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// From an actor: the first thing it says.
struct HelloMessage {
  int64_t pid = 0;
  std::string host;
  bool spawned = false;  // By this learner.
  // All of the machine and the build that rounding depends on.
  std::string platform;
};

// To an actor: the answer to Hello.
struct JobMessage {
  Job job;
  bool kernels = true;
  double timeout_s = 0;
  double start_timeout_s = 0;
  double step_timeout_s = 0;
};

// From an actor: it has built the job's environment and model.
struct ReadyMessage {};

// To an actor: for each Collect from here on.
struct WeightsMessage {
  TensorDict weights;
};

// To an actor.
struct CollectMessage {
  int64_t shard = 0;
  int64_t unroll = 0;
  bool place = false;  // Build the shard first.
  // To build it from; without one its episodes start anew.
  std::optional<TensorDict> snapshot;
};

// From an actor: it begins a Collect with `place`.
struct StartedMessage {
  int64_t shard = 0;
};

// From an actor: the answer to Collect.
struct UnrollMessage {
  int64_t shard = 0;
  int64_t unroll = 0;
  TensorDict data;
  std::optional<TensorDict> snapshot;
};

// From an actor: the other answer to Collect. It has dropped the shard.
struct FailureMessage {
  int64_t shard = 0;
  std::string reason;
};

// To an actor: the shard has moved.
struct ReleaseMessage {
  int64_t shard = 0;
};

// From either side, before it hangs up. An empty error says that the job is
// over.
struct GoodbyeMessage {
  std::string error;
};

// A message's frame type is its position here, plus one. Only append.
using Message =
    std::variant<HelloMessage, JobMessage, ReadyMessage, WeightsMessage,
                 CollectMessage, StartedMessage, UnrollMessage, FailureMessage,
                 ReleaseMessage, GoodbyeMessage>;

// Throws if the message cannot be encoded, or is too large for a frame.
std::shared_ptr<const SealedFrame> SealMessage(const Message& message);

absl::StatusOr<Message> ParseMessage(uint16_t type, std::string_view payload);

// This process's value for HelloMessage::platform.
std::string ThisPlatform();

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_MESSAGES_H_
