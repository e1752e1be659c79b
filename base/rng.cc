#include "tandem/base/rng.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <string>

namespace tandem {
namespace {

uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }

}  // namespace

void Rng::Refill() {
  const uint64_t position = drawn_ / 4;
  std::array<uint32_t, 4> x = {Low(position), High(position), Low(stream_),
                               High(stream_)};
  uint32_t key_low = Low(key_);
  uint32_t key_high = High(key_);
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * x[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
    x = {High(second) ^ x[1] ^ key_low, Low(second),
         High(first) ^ x[3] ^ key_high, Low(first)};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  block_ = x;
}

float Rng::Uniform(float low, float high) {
  // In double, where the width of any float interval is finite.
  const double width = static_cast<double>(high) - low;
  return std::min(high, static_cast<float>(low + width * Uniform()));
}

int64_t Rng::Integer(int64_t low, int64_t high) {
  if (low > high) {
    throw std::invalid_argument("cannot draw an integer from " +
                                std::to_string(low) + " to " +
                                std::to_string(high));
  }
  const uint64_t width =
      static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  if (width == 0) return low;
  if (width < std::numeric_limits<uint32_t>::max()) {
    // Lemire's method, which hardly ever draws twice, or divides.
    const uint32_t count = Low(width) + 1;
    uint64_t product = uint64_t{Bits32()} * count;
    while (Low(product) < count && Low(product) < (0 - count) % count)
      product = uint64_t{Bits32()} * count;
    return low + High(product);
  }
  const uint64_t mask = ~uint64_t{0} >> std::countl_zero(width);
  while (true) {
    const uint64_t offset = Bits64() & mask;
    if (offset <= width)
      return static_cast<int64_t>(static_cast<uint64_t>(low) + offset);
  }
}

float Rng::Normal() {
  const float radius = std::sqrt(-2 * std::log(1 - Uniform()));
  return radius * std::cos(2 * std::numbers::pi_v<float> * Uniform());
}

}  // namespace tandem
