#include "tandem/distributed/net/frame.h"

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"

namespace tandem::internal {
namespace {

using absl::StatusCode;
using test::Failed;

absl::Status Open(std::string_view bytes) {
  const absl::StatusOr<FrameHeader> header =
      ParseFrameHeader(bytes.substr(0, kFrameHeaderSize), kMaxPayload);
  return header.ok() ? CheckPayload(*header, bytes.substr(kFrameHeaderSize))
                     : header.status();
}

TEST(Frame, HasTheDocumentedLayout) {
  // e3069283 is the standard check value of CRC-32C, for these nine digits.
  const auto frame = Seal(7, "123456789");
  ASSERT_EQ(frame->header.size(), kFrameHeaderSize);
  EXPECT_EQ(frame->header.substr(0, 4), "TNDM");
  EXPECT_EQ(absl::BytesToHexString(frame->header.substr(4, 12)),
            "0200070009000000839206e3");

  const absl::StatusOr<FrameHeader> header = ParseFrameHeader(frame->header, 9);
  ASSERT_OK(header);
  EXPECT_EQ(header->type, 7);
  EXPECT_EQ(header->payload_size, 9);
}

TEST(Frame, AnyFlippedBitIsNoticed) {
  const auto frame = Seal(3, "some payload");
  const std::string bytes = frame->header + frame->payload;
  ASSERT_OK(Open(bytes));
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_FALSE(Open(damaged).ok()) << bit;
  }
}

TEST(Frame, TheHeaderAloneTellsThatAPayloadIsTooLarge) {
  EXPECT_TRUE(Failed(ParseFrameHeader(Seal(1, "12345")->header, 4),
                     StatusCode::kResourceExhausted,
                     "5 bytes is over the limit of 4"));
}

TEST(Frame, AnotherVersionOrProtocolIsNamed) {
  std::string header = Seal(1, "")->header;
  header[4] = 9;
  EXPECT_TRUE(
      Failed(Open(header), StatusCode::kFailedPrecondition,
             "speaks version 9 of the protocol, and this build version 2"));
  EXPECT_TRUE(Failed(Open("GET /index.html HTTP/1.1"), StatusCode::kDataLoss,
                     "does not speak Tandem's protocol"));
}

}  // namespace
}  // namespace tandem::internal
