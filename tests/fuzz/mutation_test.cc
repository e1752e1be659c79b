#include <array>
#include <cstdint>
#include <string>

#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/tests/fuzz/targets.h"

namespace tandem::test {
namespace {

std::string Mutated(std::string input, Rng& rng) {
  constexpr std::array kPieces = {"0",          "-1",    "9223372036854775807",
                                  "4294967296", "1e999", "null",
                                  "[]",         "{}",    "\"",
                                  ",",          "\xFF"};
  const auto position = [&] { return rng.Integer(0, std::ssize(input) - 1); };
  const int64_t start = position();
  switch (rng.Integer(0, 2)) {
    case 0:
      input[start] = static_cast<char>(rng.Bits32());
      return input;
    case 1:
      return input.replace(start, rng.Integer(0, 2),
                           kPieces[rng.Integer(0, kPieces.size() - 1)]);
    default:
      return input.insert(start, input.substr(position(), 40));
  }
}

TEST(Mutation, EveryReaderTakesItsSeedsAndSurvivesDamageToThem) {
  for (const FuzzTarget& target : FuzzTargets()) {
    SCOPED_TRACE(target.name);
    Rng rng(0);
    int refused = 0;
    for (const std::string& seed : target.seeds()) {
      EXPECT_TRUE(target.run(seed));
      for (int i = 0; i < 500; ++i) {
        const std::string input = Mutated(seed, rng);
        ASSERT_NO_THROW(refused += target.run(input) ? 0 : 1)
            << testing::PrintToString(input);
      }
    }
    EXPECT_GT(refused, 100);
  }
}

}  // namespace
}  // namespace tandem::test
