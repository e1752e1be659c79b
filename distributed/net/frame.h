// The envelope of every message on a connection. docs/protocol.md has the
// layout.
#ifndef TANDEM_DISTRIBUTED_NET_FRAME_H_
#define TANDEM_DISTRIBUTED_NET_FRAME_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/net/buffer_pool.h"

namespace tandem::internal {

// Covers frames and all messages in them. Raise it with any change to either.
inline constexpr uint16_t kProtocolVersion = 8;
inline constexpr size_t kFrameHeaderSize = 20;
inline constexpr uint32_t kMaxPayload = uint32_t{1} << 30;

// Ready to be written to any number of connections.
struct SealedFrame {
  std::string header;
  // The payload, in memory that `owner` keeps alive and that must not change
  // until it has been sent.
  std::vector<std::string_view> parts;
  std::shared_ptr<const void> owner;
};
using FramePtr = std::shared_ptr<const SealedFrame>;

// Both throw std::length_error for a payload of more than kMaxPayload bytes.
FramePtr Seal(uint16_t type, std::vector<std::string_view> parts,
              std::shared_ptr<const void> owner);
FramePtr Seal(uint16_t type, std::string payload);

// One that has arrived.
struct Frame {
  uint16_t type = 0;
  // Aligned to kAlignment.
  std::shared_ptr<char> memory;
  size_t size = 0;

  std::string_view payload() const { return {memory.get(), size}; }
};

// Cuts a stream of bytes into frames. A header is checked before any room is
// made for its payload.
class FrameReader {
 public:
  // `pool` must outlive it.
  FrameReader(BufferPool& pool, uint32_t max_payload)
      : pool_(pool), max_payload_(max_payload) {}

  void set_max_payload(uint32_t bytes) { max_payload_ = bytes; }

  // Where the next bytes go. Never empty.
  std::span<char> FreeSpace();

  // The first `count` bytes of that have been written. Returns a frame if they
  // complete it. After an error the stream is of no more use.
  absl::StatusOr<std::optional<Frame>> Filled(size_t count);

 private:
  absl::Status ReadHeader();

  BufferPool& pool_;
  uint32_t max_payload_;
  std::array<char, kFrameHeaderSize> header_{};
  Frame frame_;  // Has memory while its payload is being read.
  size_t filled_ = 0;
  uint32_t checksum_ = 0;
  uint32_t promised_checksum_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_FRAME_H_
