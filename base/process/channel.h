#ifndef TANDEM_BASE_PROCESS_CHANNEL_H_
#define TANDEM_BASE_PROCESS_CHANNEL_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tandem/base/deadline.h"

namespace tandem::internal {

// One end of a local socket that carries whole messages, each after its length
// as a little-endian uint64. Not thread-safe.
class Channel {
 public:
  enum class Result : uint8_t { kDone, kClosed, kLate };

  static constexpr uint64_t kMaxBytes = uint64_t{1} << 32;

  // Throws a StatusError.
  static std::pair<Channel, Channel> Pair();

  // Takes over a descriptor, which programs started later will not inherit.
  explicit Channel(int descriptor);
  Channel(Channel&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        pending_(std::move(other.pending_)) {}
  Channel& operator=(Channel&&) = delete;
  ~Channel() { Close(); }

  int descriptor() const { return descriptor_; }
  void Close();

  Result Send(std::string_view message, const Deadline& deadline) const;

  // Yields to other threads for some microseconds, since sleeping costs more
  // than a quick answer takes, and then sleeps. A message that is too long
  // counts as closing.
  Result Receive(std::string& message, const Deadline& deadline);

 private:
  int descriptor_;
  // Read, but not yet handed on.
  std::string pending_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_CHANNEL_H_
