// Frames as the bytes that a socket carries.
#ifndef TANDEM_TESTS_SUPPORT_FRAMES_H_
#define TANDEM_TESTS_SUPPORT_FRAMES_H_

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "tandem/base/status.h"
#include "tandem/distributed/net/frame.h"

namespace tandem::test {

inline std::string PayloadOf(const internal::FramePtr& frame) {
  return absl::StrJoin(frame->parts, "");
}

inline std::string BytesOf(const internal::FramePtr& frame) {
  return frame->header + PayloadOf(frame);
}

// Those that are complete, fed to a reader at most `at_once` bytes at a time.
inline absl::StatusOr<std::vector<internal::Frame>> FramesIn(
    std::string_view bytes, uint32_t max_payload = 1 << 20,
    size_t at_once = 1 << 20) {
  internal::BufferPool pool;
  internal::FrameReader reader(pool, max_payload);
  std::vector<internal::Frame> frames;
  while (!bytes.empty()) {
    const size_t count =
        bytes.copy(reader.FreeSpace().data(),
                   std::min(reader.FreeSpace().size(), at_once));
    bytes.remove_prefix(count);
    TANDEM_ASSIGN_OR_RETURN(const std::optional<internal::Frame> frame,
                            reader.Filled(count));
    if (frame) frames.push_back(*frame);
  }
  return frames;
}

inline internal::Frame Arrived(uint16_t type, std::string payload) {
  return FramesIn(BytesOf(internal::Seal(type, std::move(payload))))
      .value()
      .at(0);
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_FRAMES_H_
