#ifndef TANDEM_BASE_PROCESS_CHILD_LINK_H_
#define TANDEM_BASE_PROCESS_CHILD_LINK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tandem/base/process/channel.h"
#include "tandem/base/process/patience.h"
#include "tandem/base/process/worker_process.h"

namespace tandem::internal {

// A child process that answers each request with one message, whose first byte
// is an Answer. Not thread-safe.
class ChildLink {
 public:
  // After all but the first comes the text of the error.
  enum class Answer : uint8_t { kDone, kFailed, kBadOption, kDataLoss };

  // Gets the descriptor of the child's end of the channel.
  using Spawner =
      std::function<absl::StatusOr<std::unique_ptr<WorkerProcess>>(int)>;

  // Throws a StatusError.
  explicit ChildLink(const Spawner& spawn);
  ChildLink(const ChildLink&) = delete;
  ChildLink& operator=(const ChildLink&) = delete;

  // Closes the channel, gives the child five seconds to tidy up and exit, and
  // then kills it.
  ~ChildLink();

  // Starts that without waiting.
  void HangUp();

  // A failure shows in the next Receive, which waits for `timeout_s`.
  void Send(std::string_view request, double timeout_s);

  // Returns what follows kDone. Throws ArgError for kBadOption, and otherwise a
  // StatusError: Aborted for kFailed, DataLoss for kDataLoss, and Unavailable,
  // having killed the child, if it has ended or the time is up.
  std::string Receive();

  // From all requests to their answers, less any time for which this process
  // was stopped.
  double waited_s() const { return waited_s_; }

 private:
  ChildLink(std::pair<Channel, Channel> ends, const Spawner& spawn);

  Channel channel_;
  std::unique_ptr<WorkerProcess> process_;
  double timeout_s_ = 0;
  double waited_s_ = 0;
  Patience patience_{0};
  std::optional<Deadline> grace_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_CHILD_LINK_H_
