#include "tandem/base/checksum.h"

#include <nmmintrin.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "absl/crc/crc32c.h"

namespace tandem::internal {
namespace {

// Below this, joining three checksums costs more than it saves.
constexpr size_t kLeastForLanes = 1024;

// Abseil uses this instruction only if it was compiled for it, which packaged
// builds are not. It takes three cycles, and one can start in each, so three
// runs of `words` go side by side.
__attribute__((target("sse4.2"))) std::array<uint32_t, 3> InLanes(
    std::string_view bytes, size_t words) {
  const auto word = [bytes](size_t index) {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[index * sizeof(value)], sizeof(value));
    return value;
  };
  uint64_t first = ~uint32_t{0};
  uint64_t second = first;
  uint64_t third = first;
  for (size_t i = 0; i < words; ++i) {
    first = _mm_crc32_u64(first, word(i));
    second = _mm_crc32_u64(second, word(words + i));
    third = _mm_crc32_u64(third, word(2 * words + i));
  }
  return {~static_cast<uint32_t>(first), ~static_cast<uint32_t>(second),
          ~static_cast<uint32_t>(third)};
}

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t so_far) {
  absl::crc32c_t crc{so_far};
  if (bytes.size() >= kLeastForLanes && __builtin_cpu_supports("sse4.2")) {
    const size_t words = bytes.size() / (3 * sizeof(uint64_t));
    for (const uint32_t lane : InLanes(bytes, words)) {
      crc = absl::ConcatCrc32c(crc, absl::crc32c_t{lane},
                               words * sizeof(uint64_t));
    }
    bytes.remove_prefix(3 * words * sizeof(uint64_t));
  }
  return static_cast<uint32_t>(absl::ExtendCrc32c(crc, bytes));
}

}  // namespace tandem::internal
