// What a learner and an actor say to each other. docs/protocol.md has the order
// and the layouts.
#ifndef TANDEM_DISTRIBUTED_WIRE_MESSAGES_H_
#define TANDEM_DISTRIBUTED_WIRE_MESSAGES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "tandem/distributed/device/switches.h"
#include "tandem/distributed/job.h"
#include "tandem/distributed/net/frame.h"
#include "tandem/distributed/wire/unroll_notes.h"
#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// From an actor: the first thing it says.
struct HelloMessage {
  int64_t pid = 0;
  std::string host;
  // Random, and the same towards every learner.
  std::string id;
  // If this learner started it, the one that it was handed.
  std::string private_token;
};

// To an actor: the answer to Hello.
struct JobMessage {
  Job job;
  Switches switches;
  // libtorch's own, which a program may have set apart from the precision.
  bool tf32_in_cublas = false;
  bool tf32_in_cudnn = false;
  double timeout_s = 0;
  double start_timeout_s = 0;
  double step_timeout_s = 0;
  // Differs between attempts at a job, so that no actor serves learners of two.
  std::string epoch;
  // Where the other learners listen, if the actor is to join them too.
  std::vector<std::string> others;
  // The learner wants only a Description, and will then hang up.
  bool describe = false;
};

// From an actor: it has built the job's environment and model.
struct ReadyMessage {
  uint32_t build = 0;
  std::string platform;
  std::string device;
  std::string uuid;  // The device's.
  std::vector<GeneralPath> general;
  // Those of a host, or 0 for an actor that collects itself.
  int32_t processes = 0;
};

// To an actor: for each Collect from here on. Without the weights, it must
// Fetch them.
struct WeightsMessage {
  int64_t version = 0;
  std::optional<TensorDict> weights;
  // The opponents that go with them. The actor drops any others.
  std::vector<std::string> pool;
};

// To an actor: one of the pool, before the first weights that name it.
struct OpponentMessage {
  std::string id;
  std::optional<TensorDict> weights;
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
  // [steps, environments], as it lies in the actor's buffers. Without it, the
  // actor is sending it through its group.
  std::optional<TensorDict> data;
  std::optional<TensorDict> snapshot;
  UnrollNotes notes;
  // If the data is packed.
  std::optional<TensorDict> chunks;
};

// From an actor: the other answer to Collect. It has dropped the shard.
struct FailureMessage {
  int64_t shard = 0;
  std::string reason;
  // It is a host, and the process that had the shard is gone. Without a reason,
  // it only wants to place the shard anew.
  bool lost = false;
};

// To an actor: the shard has moved.
struct ReleaseMessage {
  int64_t shard = 0;
};

// From either side, before it hangs up. An empty error says that the job is
// over.
struct GoodbyeMessage {
  std::string error;
  // The actor should try to join again.
  bool come_back = false;
};

// To an actor: it is to join this group, whose rank 0 is the learner.
struct GroupMessage {
  int32_t rank = 0;
  int32_t size = 0;
  std::string store;
  std::string interface;
  bool on_cuda = false;
};

// From an actor: it waits in its group for these weights.
struct FetchMessage {
  int64_t version = 0;
};

// From an actor: the answer to a Job with `describe`.
struct DescriptionMessage {
  uint32_t build = 0;
  std::string description;  // As EnvDescription::ToBytes.
};

// To an actor.
struct EvaluateMessage {
  int64_t episodes = 0;
  int64_t max_steps = 0;
  bool sample = false;
  Args env_args;  // These replace the job's.
  std::optional<TensorDict> weights;
};

// From an actor: the answer to Evaluate.
struct EvaluationMessage {
  std::string error;  // If it has failed.
  Evaluation result;
};

// A message's frame type is its position here, plus one. Only append.
using Message =
    std::variant<HelloMessage, JobMessage, ReadyMessage, WeightsMessage,
                 CollectMessage, StartedMessage, UnrollMessage, FailureMessage,
                 ReleaseMessage, GoodbyeMessage, GroupMessage, FetchMessage,
                 DescriptionMessage, EvaluateMessage, EvaluationMessage,
                 OpponentMessage>;

inline constexpr uint16_t kHelloType = 1;

// The frame may refer to the message's tensors. Throws if the message cannot be
// encoded, or is too large.
FramePtr SealMessage(const Message& message);

// Its tensors are views of the frame.
absl::StatusOr<Message> ParseMessage(const Frame& frame);

// The same for what an actor sends, which is Hello first and only then. A
// stranger's other messages are not parsed.
absl::StatusOr<Message> ParseFromActor(const Frame& frame, bool has_greeted);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_WIRE_MESSAGES_H_
