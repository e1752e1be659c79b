#ifndef TANDEM_DISTRIBUTED_NET_TRANSPORT_H_
#define TANDEM_DISTRIBUTED_NET_TRANSPORT_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "tandem/distributed/net/address.h"
#include "tandem/distributed/net/frame.h"
#include "tandem/distributed/net/transport_delegate.h"

namespace tandem::internal {

// Framed TCP connections, served by threads of their own. Each sends heartbeats
// when it has nothing else to send, and is closed when its peer has been silent
// for too long. Time is counted in ticks of those threads, so a process that
// was itself suspended does not blame its peers.
//
// The threads read, write, encrypt and checksum side by side. The delegate and
// posted tasks run one at a time, so "the transport's thread" is whichever has
// that turn.
class Transport {
 public:
  explicit Transport(TransportDelegate& delegate, int threads = 1);
  ~Transport();

  // Before Start. Returns the numeric address, with the port that was picked.
  // With a token, a peer may prove by TLS that it has the same.
  absl::StatusOr<Address> Listen(const Address& address,
                                 std::string token = "");

  // Before Start, or on the transport's thread. Tries once. With a token, the
  // peer must prove that it has the same.
  ConnectionId Connect(const Address& address, std::string token = "");

  void Start();
  // Closes every connection as Close does, and ends the threads. Blocks for two
  // seconds at most.
  void Stop();

  // From any thread: runs `task` on the transport's.
  void Post(std::function<void()> task);

  // The rest are for the transport's thread. They ignore a connection that is
  // closed.

  // Runs `work` on one of as many other threads, where it holds up no
  // connection. Stop waits for what has begun.
  void Offload(std::function<void()> work);

  // These two are for the connection that the delegate is being told of.
  bool HasToken(ConnectionId id) const;
  // Whether the peer is a process of this user, over loopback. Nothing if it
  // has gone.
  std::optional<bool> IsSameUser(ConnectionId id) const;

  // Lifts the limits on a stranger, and sets how much silence counts as death.
  void Trust(ConnectionId id, double timeout_s);

  // `on_sent` runs once the kernel has the whole frame. A peer that lets tens
  // of thousands of frames pile up is dropped.
  void Send(ConnectionId id, FramePtr frame,
            std::function<void()> on_sent = nullptr);

  // Sends what is queued, then hangs up.
  void Close(ConnectionId id);

 private:
  class Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_TRANSPORT_H_
