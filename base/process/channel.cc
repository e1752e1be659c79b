#include "tandem/base/process/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <utility>

#include "tandem/base/bytes.h"
#include "tandem/base/files/file.h"

namespace tandem::internal {
namespace {

constexpr double kYieldSeconds = 100e-6;
constexpr int kPollMilliseconds = 50;

bool ShouldRetry() { return errno == EAGAIN || errno == EINTR; }

void Sleep(int descriptor, int16_t events) {
  pollfd wanted = {.fd = descriptor, .events = events};
  poll(&wanted, 1, kPollMilliseconds);
}

}  // namespace

std::pair<Channel, Channel> Channel::Pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    FailWithErrno("make", "a socket for a worker");
  return {Channel(ends[0]), Channel(ends[1])};
}

Channel::Channel(int descriptor) : descriptor_(descriptor) {
  fcntl(descriptor_, F_SETFD, FD_CLOEXEC);
}

void Channel::Close() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

Channel::Result Channel::Send(std::string_view message,
                              const Deadline& deadline) const {
  ByteWriter frame;
  frame.WriteString(message);
  for (std::string_view rest = frame.written(); !rest.empty();) {
    const ssize_t sent = send(descriptor_, rest.data(), rest.size(),
                              MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      rest.remove_prefix(sent);
      continue;
    }
    if (!ShouldRetry()) return Result::kClosed;
    if (deadline.Passed()) return Result::kLate;
    Sleep(descriptor_, POLLOUT);
  }
  return Result::kDone;
}

Channel::Result Channel::Receive(std::string& message,
                                 const Deadline& deadline) {
  constexpr size_t kHeader = sizeof(uint64_t);
  constexpr size_t kFirstRead = 512;
  constexpr size_t kLargestRead = size_t{256} << 10;
  const Deadline yielding(kYieldSeconds);
  while (true) {
    size_t wanted = kFirstRead;
    if (pending_.size() >= kHeader) {
      const auto size = ByteReader(pending_).Read<uint64_t>();
      if (size > kMaxBytes) return Result::kClosed;
      if (pending_.size() >= kHeader + size) {
        message.assign(pending_, kHeader, size);
        pending_.erase(0, kHeader + size);
        return Result::kDone;
      }
      wanted = std::min(kHeader + size - pending_.size(), kLargestRead);
    }

    const size_t had = pending_.size();
    pending_.resize(had + wanted);
    const ssize_t got =
        recv(descriptor_, pending_.data() + had, wanted, MSG_DONTWAIT);
    const bool closed = got == 0 || (got < 0 && !ShouldRetry());
    pending_.resize(had + std::max<ssize_t>(got, 0));
    if (closed) return Result::kClosed;
    if (got > 0) continue;
    if (deadline.Passed()) return Result::kLate;
    if (yielding.Passed()) {
      Sleep(descriptor_, POLLIN);
    } else {
      sched_yield();
    }
  }
}

}  // namespace tandem::internal
