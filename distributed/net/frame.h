// The envelope of every message on a connection. docs/protocol.md has the
// layout.

#ifndef TANDEM_DISTRIBUTED_NET_FRAME_H_
#define TANDEM_DISTRIBUTED_NET_FRAME_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace tandem::internal {

// Covers frames and all messages in them. Raise it with any change to either.
inline constexpr uint16_t kProtocolVersion = 2;

inline constexpr size_t kFrameHeaderSize = 20;
inline constexpr uint32_t kMaxPayload = uint32_t{1} << 30;

struct FrameHeader {
  uint16_t type;
  uint32_t payload_size;
  uint32_t payload_checksum;
};

// Ready to be written to any number of connections.
struct SealedFrame {
  std::string header;
  std::string payload;
};

// Throws std::length_error for a payload of more than kMaxPayload bytes.
std::shared_ptr<const SealedFrame> Seal(uint16_t type, std::string payload);

// Checks kFrameHeaderSize bytes, before any room is made for the payload.
absl::StatusOr<FrameHeader> ParseFrameHeader(std::string_view bytes,
                                             uint32_t max_payload);

absl::Status CheckPayload(const FrameHeader& header, std::string_view payload);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_FRAME_H_
