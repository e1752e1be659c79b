#include "tandem/base/checksum.h"

#include <string>
#include <string_view>

#include "absl/crc/crc32c.h"
#include "gtest/gtest.h"
#include "tandem/base/rng.h"

namespace tandem::internal {
namespace {

TEST(Crc32c, IsAbseilsAtAnyLengthOffsetAndSplit) {
  Rng rng(0);
  std::string bytes(5000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(rng.Bits32());
  for (size_t size = 0; size < 4000; size += 7) {
    const std::string_view part =
        std::string_view(bytes).substr(size % 64, size);
    const auto expected = static_cast<uint32_t>(absl::ComputeCrc32c(part));
    ASSERT_EQ(Crc32c(part), expected) << size;
    ASSERT_EQ(Crc32c(part.substr(size / 3), Crc32c(part.substr(0, size / 3))),
              expected)
        << size;
  }
}

}  // namespace
}  // namespace tandem::internal
