#include "tandem/trainers/records/report.h"

#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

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

}  // namespace
}  // namespace tandem::internal
