#include "tandem/trainers/records/report.h"

#include <ATen/ops/tensor.h>

#include <cmath>
#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/trainers/core/explained_variance.h"
#include "tandem/trainers/records/episode_totals.h"

namespace tandem::internal {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string Page(const std::string& metrics,
                 const ReportParts& parts = {.frames = 100}) {
  std::istringstream lines(metrics);
  return RenderReport(parts, lines);
}

TEST(Report, TextStaysText) {
  const std::string text = "</pre><script>&\"";
  const std::string page =
      Page(R"({"frames": 1, "</pre><script>": 2})", {.title = text,
                                                     .facts = {{text, text}},
                                                     .frames = 1,
                                                     .config_yaml = text});
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page,
              HasSubstr("<pre>&lt;/pre&gt;&lt;script&gt;&amp;&quot;</pre>"));
  EXPECT_THAT(page, HasSubstr("<figcaption>&lt;/pre&gt;&lt;script&gt;<"));
}

TEST(Report, ACurveSpansItsAxesAndSkipsWhatIsNoNumber) {
  const std::string page = Page(
      "{\"frames\": 0, \"loss\": 10}\n{\"frames\": 50, \"loss\": "
      "null}\n{\"frames\": 100, \"loss\": 20}\n[]\n{\"fra");
  EXPECT_THAT(page, HasSubstr(R"(points="60.0,176.0 364.0,10.0 ")"));
  EXPECT_THAT(page,
              testing::AllOf(HasSubstr(">10</text>"), HasSubstr(">20</text>")));
}

TEST(Report, FlatTinyAndHugeCurvesHaveFinitePoints) {
  for (const char* value : {"0", "500", "-1e-320", "1e99", "1e308"}) {
    EXPECT_THAT(Page(absl::StrCat(R"({"frames": 5, "loss": )", value, "}")),
                Not(testing::ContainsRegex("[ ,\">-](nan|inf)[ ,\"<]")))
        << value;
  }
}

TEST(Report, DoesNotGrowWithTheRun) {
  std::string metrics;
  for (int frames = 1; frames <= 20'000; ++frames) {
    absl::StrAppend(&metrics, R"({"frames":)", frames, R"(,"loss":)",
                    frames % 7, "}\n");
  }
  EXPECT_LT(Page(metrics, {.frames = 20'000}).size(), 8000);
}

TEST(Report, ShowsTheSpreadOfReturnsAndWhoSitsIdle) {
  const std::string lines =
      R"({"frames": 100, "episode_return_mean": 15, "episode_return_min": 10, "episode_return_max": 20, "wait_s": 9, "update_s": 1})";
  const std::string page =
      Page(lines, {.frames = 100, .topology = {.has_actors = true}});
  EXPECT_THAT(page,
              HasSubstr(R"(class="band" points="364.0,10.0 364.0,176.0 ")"));
  EXPECT_THAT(page, HasSubstr("The learner sits idle 90% of the time"));
}

TEST(IdleHint, NamesTheRemedyForEachArrangement) {
  const auto hint = [](const TimeUse& time, const Topology& run) {
    return IdleHint(time, run).value_or("");
  };
  EXPECT_THAT(hint({5, 5}, {true, false}), HasSubstr("schedule.lag=1"));
  EXPECT_THAT(hint({5, 5}, {true, true}), HasSubstr("raise actors.count"));
  EXPECT_THAT(hint({0, 9}, {true, true}), HasSubstr("The actors sit idle"));
  EXPECT_THAT(hint({9, 1}, {false}), HasSubstr("set actors.count"));
  EXPECT_THAT(hint({1, 1, 0, 2}, {true, true}), HasSubstr("eval.background"));
  EXPECT_THAT(hint({1, 1, 2}, {true, true, 2}),
              HasSubstr("wait for one another"));
  EXPECT_EQ(hint({1, 9}, {true, true}), "");
  EXPECT_EQ(hint({}, {}), "");
}

TEST(EpisodeTotals, HaveTheSpreadAcrossACheckpoint) {
  EpisodeTotals totals;
  for (const double value : {1, 2})
    totals.Add({.length = 1, .total_reward = 1e9 + value});
  TensorDict state;
  totals.SaveIn(state);
  totals = EpisodeTotals::LoadFrom(state);
  totals.Add({.length = 1, .total_reward = 1e9 + 6});
  const nlohmann::json line =
      nlohmann::json::parse(RecordAsJson(totals.Metrics(), -1));
  EXPECT_NEAR(line.at("episode_return_std"), std::sqrt(14.0 / 3), 1e-6);
  EXPECT_EQ(line.at("episode_return_min"), 1e9 + 1);
}

TEST(ExplainedVariance, LeavesOutPadding) {
  const TensorDict terms = WithValueSums(
      {}, at::tensor({1.0, 5.0, 9.0, 1e3}), at::tensor({2.0, 3.0, 4.0, -1e3}),
      at::tensor({1, 1, 1, 0}).to(at::kBool), 0.5);
  Metrics sums;
  for (const auto& [key, sum] : terms.Leaves())
    sums[key.ToString()] = sum.item<double>() / 20;
  EXPECT_THAT(
      WithExplainedVariance(sums),
      testing::ElementsAre(testing::Pair(
          "explained_variance", testing::DoubleNear(1 - 1.0 / 16, 1e-12))));
  EXPECT_TRUE(WithExplainedVariance({}).empty());
}

}  // namespace
}  // namespace tandem::internal
