#include "tandem/base/text.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace tandem::internal {
namespace {

TEST(Text, ReadsIntegersHoweverTheyAreSpelt) {
  for (const char* text : {"1000000", "1_000_000", "1e6", "1E+6", "1.0e6",
                           "+1000000", "1000000.0"}) {
    EXPECT_EQ(ParseInteger(text), 1'000'000) << text;
  }
  EXPECT_EQ(ParseInteger("9223372036854775807"),
            std::numeric_limits<int64_t>::max());
  for (const char* text : {"", "1.5", "1e30", "1_", "_1", "1__0", "1,000",
                           "+-1", "inf", "ten", "9223372036854775808"}) {
    EXPECT_EQ(ParseInteger(text), std::nullopt) << text;
  }
}

TEST(Text, ReadsNumbersButNotNan) {
  EXPECT_EQ(ParseNumber("3e-4"), 3e-4);
  EXPECT_EQ(ParseNumber(".5"), 0.5);
  EXPECT_EQ(ParseNumber("-.inf"), -std::numeric_limits<double>::infinity());
  for (const char* text : {"nan", ".nan", "1e999", "0.1x", "0,1"})
    EXPECT_EQ(ParseNumber(text), std::nullopt) << text;
}

TEST(Text, ReadsFlags) {
  EXPECT_EQ(ParseBool("True"), true);
  EXPECT_EQ(ParseBool("OFF"), false);
  EXPECT_EQ(ParseBool("maybe"), std::nullopt);
}

TEST(Text, FormattedNumbersReadBack) {
  for (const double value :
       {0.0, 0.1, 1e-5, -3e-300, 1.7e308, 1.0 / 3, 1.2345678901234567e-13}) {
    EXPECT_EQ(ParseNumber(FormatNumber(value)), value);
  }
  EXPECT_EQ(FormatNumber(1e-5), "0.00001");
  EXPECT_EQ(FormatNumber(0.1F), "0.1");
}

TEST(Text, QuotingDisarmsAndShortens) {
  EXPECT_EQ(Quoted("a\x1b[2J\n"), R"("a\x1b[2J\x0a")");
  EXPECT_LT(Quoted(std::string(100'000, 'x')).size(), 200);
}

TEST(Text, SuggestsTheNearestName) {
  const std::vector<std::string> names = {"seed", "ppo.clip_epsilon",
                                          "optimizer.lr", "out"};
  EXPECT_EQ(DidYouMean("ppo.clip_epsilom", names),
            R"(; did you mean "ppo.clip_epsilon"?)");
  EXPECT_EQ(DidYouMean("SEDE", names), R"(; did you mean "seed"?)");
  EXPECT_EQ(DidYouMean("lr", names), R"(; did you mean "optimizer.lr"?)");
  EXPECT_EQ(DidYouMean("optimiser.lr", names),
            R"(; did you mean "optimizer.lr"?)");
  EXPECT_EQ(DidYouMean("optimizer_lr", names),
            R"(; did you mean "optimizer.lr"?)");
  EXPECT_EQ(DidYouMean("lr", {}), "");
}

TEST(Text, SuggestsNoNameThatIsUnlike) {
  const std::vector<std::string> names = {"out", "kernels", "optimizer.lr"};
  for (const char* name : {"foo", "ppo.epochs", "optimizer.foo", "x", ""})
    EXPECT_EQ(DidYouMean(name, names), "") << name;
  EXPECT_EQ(DidYouMean(std::string(100'000, 'x'), names), "");
}

TEST(Text, ListsTheNamesIfNoneIsLike) {
  std::vector<std::string> names;
  EXPECT_EQ(Alternatives("foo", names), "");
  names = {"ppo"};
  EXPECT_EQ(Alternatives("foo", names), R"(; there is "ppo")");
  names = {"ppo", "sac"};
  EXPECT_EQ(Alternatives("foo", names), R"(; there are "ppo", "sac")");
  EXPECT_EQ(Alternatives("sca", names), R"(; did you mean "sac"?)");
  names.resize(40, "dqn");
  EXPECT_TRUE(Alternatives("foo", names).ends_with(R"("dqn" and 8 more)"));
}

TEST(Rounded, KeepsSmallFiguresApart) {
  EXPECT_EQ(Rounded(0.955), "0.955");
  EXPECT_EQ(Rounded(-0.04), "-0.0400");
  EXPECT_EQ(Rounded(12345.67), "12345.7");
  EXPECT_EQ(Rounded(3e-9), "3e-09");
  EXPECT_EQ(Rounded(0), "0.0");
}

}  // namespace
}  // namespace tandem::internal
