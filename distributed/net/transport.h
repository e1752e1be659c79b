#ifndef TANDEM_DISTRIBUTED_NET_TRANSPORT_H_
#define TANDEM_DISTRIBUTED_NET_TRANSPORT_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/net/address.h"
#include "tandem/distributed/net/frame.h"

namespace tandem::internal {

using ConnectionId = int64_t;

// Framed TCP connections, served by one thread of their own. Each sends
// heartbeats when it has nothing else to send, and is closed when its peer has
// been silent for too long. Time is counted in ticks of that thread, so a
// process that was itself suspended does not blame its peers.
class Transport {
 public:
  // Called on the transport's thread, never from within a call to the
  // transport. Must not throw.
  class Delegate {
   public:
    virtual ~Delegate() = default;
    virtual void OnOpen(ConnectionId id) = 0;
    virtual void OnFrame(ConnectionId id, uint16_t type,
                         std::string payload) = 0;
    // The connection failed, or could not be made. Not called after Close.
    virtual void OnClose(ConnectionId id, const absl::Status& reason) = 0;
    virtual void OnTick() = 0;
  };

  static constexpr double kTickSeconds = 0.05;

  // Until Trust is called for it, a connection takes only small frames, and has
  // this much patience.
  static constexpr uint32_t kMaxUntrustedPayload = 4096;
  static constexpr double kUntrustedTimeoutSeconds = 30;

  // Frames of this type never reach the delegate.
  static constexpr uint16_t kHeartbeat = 0;

  explicit Transport(Delegate& delegate);
  ~Transport();

  // Before Start. Returns the address with the port that was picked.
  absl::StatusOr<Address> Listen(const Address& address);

  // Before Start. Keeps trying for `patience_s` seconds, since the peer may not
  // be up yet.
  void Connect(const Address& address, double patience_s);

  void Start();

  // Closes every connection as Close does, and ends the thread. Blocks for two
  // seconds at most.
  void Stop();

  // From any thread: runs `task` on the transport's.
  void Post(std::function<void()> task);

  // The rest are for the transport's thread. They ignore a connection that is
  // closed.

  // Allows frames of up to kMaxPayload, and sets how much silence counts as
  // death.
  void Trust(ConnectionId id, double timeout_s);

  // `on_sent` runs once the kernel has the whole frame. A peer that lets tens
  // of thousands of frames pile up is dropped.
  void Send(ConnectionId id, std::shared_ptr<const SealedFrame> frame,
            std::function<void()> on_sent = nullptr);

  // Sends what is queued, then hangs up.
  void Close(ConnectionId id);

 private:
  class Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_TRANSPORT_H_
