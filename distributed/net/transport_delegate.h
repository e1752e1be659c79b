// What a Transport tells its owner, and the limits that it keeps.
#ifndef TANDEM_DISTRIBUTED_NET_TRANSPORT_DELEGATE_H_
#define TANDEM_DISTRIBUTED_NET_TRANSPORT_DELEGATE_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "tandem/distributed/net/frame.h"

namespace tandem::internal {

using ConnectionId = int64_t;

inline constexpr double kTickSeconds = 0.05;

// Until it is trusted, a connection may last this long, and may bring frames of
// this size and twice that in all. Beyond this many of them, the oldest is
// closed.
inline constexpr double kStrangerSeconds = 10;
inline constexpr uint32_t kMaxStrangerPayload = 4096;
inline constexpr size_t kMaxStrangers = 256;

// TLS changes its key after a frame that passes this. AES-GCM is safe for some
// hundred GB.
inline constexpr size_t kBytesPerKey = size_t{1} << 26;

// Frames of this type never reach the delegate.
inline constexpr uint16_t kHeartbeat = 0;

// Called on the transport's thread, never from within a call to the transport.
// Must not throw.
class TransportDelegate {
 public:
  virtual ~TransportDelegate() = default;

  // The peer has shown that it speaks the protocol. Until then nothing is said
  // of a connection that came in.
  virtual void OnOpen(ConnectionId id) = 0;
  virtual void OnFrame(ConnectionId id, const Frame& frame) = 0;
  // The connection failed, or could not be made; the reason is PermissionDenied
  // if the peer lacks the token. Not called after Close.
  virtual void OnClose(ConnectionId id, const absl::Status& reason) = 0;
  virtual void OnTick() = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_TRANSPORT_DELEGATE_H_
