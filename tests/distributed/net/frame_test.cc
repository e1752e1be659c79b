#include "tandem/distributed/net/frame.h"

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "gtest/gtest.h"
#include "tandem/base/bytes.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/frames.h"

namespace tandem::internal {
namespace {

using absl::StatusCode;
using test::BytesOf;
using test::Failed;
using test::FramesIn;

TEST(Frame, HasTheDocumentedLayout) {
  // e3069283 is the standard check value of CRC-32C, for these nine digits.
  const FramePtr frame = Seal(7, {"1234", "56789"}, nullptr);
  ASSERT_EQ(frame->header.size(), kFrameHeaderSize);
  EXPECT_EQ(frame->header.substr(0, 4), "TNDM");
  EXPECT_EQ(absl::BytesToHexString(frame->header.substr(4, 12)),
            "0800070009000000839206e3");
}

TEST(Frame, ArrivesAlignedHoweverTheStreamIsCut) {
  const std::string large(600'000, 'x');
  const std::string bytes = BytesOf(Seal(7, "first")) + BytesOf(Seal(8, "")) +
                            BytesOf(Seal(9, large));
  for (const size_t at_once : {3, 4096, 1 << 20}) {
    const std::vector<Frame> frames =
        FramesIn(bytes, kMaxPayload, at_once).value();
    ASSERT_EQ(frames.size(), 3);
    EXPECT_EQ(frames[0].type, 7);
    EXPECT_EQ(frames[0].payload(), "first");
    EXPECT_EQ(frames[1].payload(), "");
    EXPECT_TRUE(frames[2].payload() == large);
    for (const Frame& frame : frames) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(frame.memory.get()) % kAlignment,
                0);
    }
  }
}

TEST(Frame, AnyFlippedBitIsNoticed) {
  const std::string bytes = BytesOf(Seal(3, "some payload"));
  ASSERT_OK(FramesIn(bytes));
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_FALSE(FramesIn(damaged).ok()) << bit;
  }
}

TEST(Frame, TheHeaderAloneTellsThatAPayloadIsTooLarge) {
  EXPECT_TRUE(Failed(FramesIn(Seal(1, "12345")->header, 4),
                     StatusCode::kResourceExhausted,
                     "5 bytes is over the limit of 4"));
}

TEST(Frame, AnotherVersionOrProtocolIsNamed) {
  std::string header = Seal(1, "")->header;
  header[4] = 9;
  EXPECT_TRUE(
      Failed(FramesIn(header), StatusCode::kFailedPrecondition,
             "speaks version 9 of the protocol, and this build version 8"));
  EXPECT_TRUE(Failed(FramesIn("GET /index.html HTTP/1.1"),
                     StatusCode::kDataLoss,
                     "does not speak Tandem's protocol"));
}

TEST(BufferPool, HandsALargeBlockOutAgainOnlyOnceItIsFree) {
  BufferPool pool;
  std::shared_ptr<char> first = pool.Take(1 << 20);
  const std::shared_ptr<char> second = pool.Take(1 << 20);
  EXPECT_NE(second, first);
  const void* const address = first.get();
  first.reset();
  pool.Trim();
  EXPECT_EQ(pool.Take((1 << 20) - 100).get(), address);
  EXPECT_EQ(pool.Take((1 << 20) + 100'000).get(), address);
}

}  // namespace
}  // namespace tandem::internal
