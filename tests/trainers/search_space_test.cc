#include "tandem/trainers/sweep/search_space.h"

#include <algorithm>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/args.h"
#include "tandem/trainers/sweep/machine_share.h"
#include "tandem/trainers/sweep/sweep_file.h"

namespace tandem::internal {
namespace {

std::vector<SweepValues> Of(const std::vector<std::string>& varied,
                            int64_t samples = 0) {
  return ChoicesOf(varied, samples);
}

TEST(SearchSpace, AGridHasEachCombinationOnce) {
  EXPECT_THAT(
      Of({"a = [1, 2], {b: 1, c: 2} ,[1, 2]", "seed=-1..0"}),
      testing::ElementsAre(SweepValues{{"a", "[1, 2]"}, {"seed", "-1"}},
                           SweepValues{{"a", "[1, 2]"}, {"seed", "0"}},
                           SweepValues{{"a", "{b: 1, c: 2}"}, {"seed", "-1"}},
                           SweepValues{{"a", "{b: 1, c: 2}"}, {"seed", "0"}}));
  EXPECT_EQ(Of({"init_from=../a"}).at(0).at(0).second, "../a");
}

TEST(SearchSpace, EachDrawGetsEverySeedAndMoreDrawsKeepTheFirst) {
  const std::vector<std::string> varied = {"seed=1,2", "lr=log(1e-6,1e-2)",
                                           "x=uniform(3,4)"};
  const std::vector<SweepValues> many = Of(varied, 200);
  ASSERT_EQ(many.size(), 400);
  EXPECT_EQ(Of(varied, 3), std::vector(many.begin(), many.begin() + 6));
  int below_the_middle = 0;
  for (size_t i = 0; i < many.size(); i += 2) {
    EXPECT_EQ(many[i][1], many[i + 1][1]);
    EXPECT_NEAR(std::stod(many[i][2].second), 3.5, 0.5);
    below_the_middle += static_cast<int>(std::stod(many[i][1].second) < 1e-4);
  }
  EXPECT_NEAR(below_the_middle, 100, 25);
}

TEST(SearchSpace, NonsenseAndExcessAreRefused) {
  for (const char* bad :
       {"a", "=1", "a=1,,2", "out=a,b", "a=log(1,2)", "a=3..1", "a=1..1e12"})
    EXPECT_THROW(Of({bad}), ArgError) << bad;
  for (const char* bad : {"a=log(0,1)", "a=uniform(2,1)", "a=uniform(1,inf)",
                          "a=log(1,2", "seed=log(1,9)"})
    EXPECT_THROW(Of({bad}, 2), ArgError) << bad;
  EXPECT_THROW(Of({"a=1", "a=2"}), ArgError);
  EXPECT_THROW(Of({"a=1..101", "b=1..100"}), ArgError);
}

TEST(SweepFile, ANameIsOneFileAndOneRunsAlone) {
  EXPECT_EQ(NameOfChoice({{"seed", "1"}, {"a.b", "2e-3"}}), "a.b=2e-3,seed=1");
  EXPECT_THAT(NameOfChoice({{"a", "../b"}}),
              testing::MatchesRegex("a=.._b-[0-9a-f]{8}"));
  EXPECT_NE(NameOfChoice({{"a", "x/y"}}), NameOfChoice({{"a", "x:y"}}));
}

TEST(MachineShare, CountsWhatIsBusyAtOnceOrTheMemory) {
  const auto share = [](Args config, double bytes = 1e12) {
    config.Set({.name = "env.id", .items = {"CartPole-v1"}});
    const auto [cores, memory] =
        MachineShare::Of(config, 8, static_cast<int64_t>(bytes));
    return std::max(cores, memory);
  };
  EXPECT_EQ(share({{"actors.count", "2"}}), 1.0 / 8);
  EXPECT_EQ(share({{"actors.count", "2"},
                   {"schedule.lag", "1"},
                   {"learners.threads", "2"}}),
            0.5);
  EXPECT_EQ(share({{"learners.threads", "20"}}), 1);
  EXPECT_EQ(share({{"actors.count", "2"}}, 1.8e9), 0.5);
}

}  // namespace
}  // namespace tandem::internal
