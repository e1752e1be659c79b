#include "tandem/base/rng.h"

#include <cstdint>
#include <limits>
#include <map>
#include <set>

#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"

namespace tandem {
namespace {

// The known answer for a zero counter and key, from Random123.
TEST(Rng, IsPhilox4x32) {
  Rng rng(0);
  for (const uint32_t word :
       {0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U}) {
    EXPECT_EQ(rng.Bits32(), word);
  }
}

TEST(Rng, CopyRepeatsAndForkIgnoresDraws) {
  Rng rng(7);
  const uint64_t before = rng.Fork(3).Bits64();
  rng.Bits32();
  Rng copy = rng;
  EXPECT_EQ(copy.Bits64(), rng.Bits64());
  EXPECT_EQ(rng.Fork(3).Bits64(), before);
  const uint64_t first = rng.Split().Bits64();
  EXPECT_NE(rng.Split().Bits64(), first);
}

TEST(Rng, SeedsAndPathsShareNoStream) {
  std::set<uint64_t> draws;
  size_t count = 0;
  for (const uint64_t seed : {0ULL, 1ULL, 2ULL, 1ULL << 32}) {
    for (int a = 0; a < 40; ++a) {
      draws.insert(Rng(seed).Fork(a).Bits64());
      for (int b = 0; b < 40; ++b)
        draws.insert(Rng(seed).Fork(a).Fork(b).Bits64());
      count += 41;
    }
  }
  EXPECT_EQ(draws.size(), count);
}

TEST(Rng, DrawsHaveTheRightMoments) {
  constexpr int kDraws = 100'000;
  Rng rng(1);
  double uniform = 0;
  double normal = 0;
  double square = 0;
  for (int i = 0; i < kDraws; ++i) {
    const float u = rng.Uniform(-1, 3);
    ASSERT_TRUE(u >= -1 && u <= 3);
    const float n = rng.Normal();
    uniform += u;
    normal += n;
    square += n * n;
  }
  EXPECT_NEAR(uniform / kDraws, 1, 0.02);
  EXPECT_NEAR(normal / kDraws, 0, 0.02);
  EXPECT_NEAR(square / kDraws, 1, 0.02);
}

TEST(Rng, IntegersIncludeBothEndsEvenly) {
  Rng rng(2);
  std::map<int64_t, int> counts;
  for (int i = 0; i < 50'000; ++i) ++counts[rng.Integer(-2, 2)];
  ASSERT_EQ(counts.size(), 5);
  for (int64_t value = -2; value <= 2; ++value)
    EXPECT_NEAR(counts[value], 10'000, 400);
  EXPECT_ERROR("from 1 to 0", rng.Integer(1, 0));
}

TEST(Rng, TheWidestRangesDoNotOverflow) {
  using Long = std::numeric_limits<int64_t>;
  constexpr float kMost = std::numeric_limits<float>::max();
  Rng rng(3);
  int negative = 0;
  for (int i = 0; i < 1000; ++i) {
    negative += rng.Integer(Long::min(), Long::max()) < 0 ? 1 : 0;
    negative += rng.Uniform(-kMost, kMost) < 0 ? 1 : 0;
  }
  EXPECT_NEAR(negative, 1000, 100);
}

// Scaling 32 bits down to this range, and no more, would give every third
// number twice as often.
TEST(Rng, IntegersAreEvenInARangeThatNearlyFills32Bits) {
  Rng rng(4);
  int multiples = 0;
  for (int i = 0; i < 30'000; ++i)
    multiples += rng.Integer(0, (int64_t{3} << 30) - 1) % 3 == 0 ? 1 : 0;
  EXPECT_NEAR(multiples, 10'000, 400);
}

}  // namespace
}  // namespace tandem
