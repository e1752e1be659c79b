#include <csignal>
#include <filesystem>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

Words SweepOf(const Words& more) {
  return Joined({"sweep", ShippedConfig("cartpole_ppo"), "--out", "all"},
                Joined(Brief({"actors.count=0", "ppo.epochs=2"}), more));
}

json RunsOf(const Tandem& sweep) {
  const std::string text = ReadFile(sweep.folder() / "all/sweep.json");
  return text.empty() ? json::array() : json::parse(text).at("runs");
}

json SummaryOf(const json& run) {
  return json::parse(ReadFile(fs::path(run.at("path")) / "summary.json"));
}

TEST(Sweep, TrainsEachCombinationAsTrainDoesAndOutlivesAFailure) {
  const Words words = SweepOf({"--vary", "model.hidden=[8, 8],[0]", "--vary",
                               "seed=1..2", "optimizer.lr=0.01"});
  Tandem sweep(words);
  EXPECT_EQ(sweep.Wait(), 1);
  EXPECT_THAT(sweep.Stderr(), HasSubstr("2 of 4 runs have failed"));
  const json runs = RunsOf(sweep);
  ASSERT_EQ(runs.size(), 4);
  EXPECT_EQ(runs[1].at("values"),
            json::parse(R"({"model.hidden": [8, 8], "seed": 2})"));
  const json alone = Training(Brief({"ppo.epochs=2", "model.hidden=[8, 8]",
                                     "seed=2", "optimizer.lr=0.01"}))
                         .Summary();
  EXPECT_EQ(SummaryOf(runs[1]).at("weights_sha256"),
            alone.at("weights_sha256"));
  EXPECT_EQ(runs[1].at("eval_return_mean"), alone.at("eval_return_mean"));
  EXPECT_TRUE(runs[2].at("eval_return_mean").is_null());
  EXPECT_THAT(runs[2].at("error"), HasSubstr("must be at least 1"));
  EXPECT_THAT(
      ReadFile(sweep.folder() / "all/report.html"),
      testing::AllOf(HasSubstr("Failed runs"), HasSubstr(R"(class="band")")));

  // Finished runs stay as they are, unless their config has changed.
  const json before = SummaryOf(runs[0]);
  EXPECT_EQ(Tandem(words, sweep.folder()).Wait(), 1);
  EXPECT_EQ(SummaryOf(runs[0]), before);
  Tandem other(Joined(words, {"ppo.gamma=0.5"}), sweep.folder());
  EXPECT_EQ(other.Wait(), 1);
  EXPECT_THAT(RunsOf(other)[0].at("error"),
              HasSubstr("a resumed run must keep it"));
  EXPECT_TRUE(RunsOf(other)[0].at("eval_return_mean").is_null());
  EXPECT_EQ(SummaryOf(runs[0]), before);
}

TEST(Sweep, ASignalSavesItsRunsAndTheSameCommandGoesOn) {
  const Words words =
      SweepOf({"--vary", "seed=1,2", "--jobs", "1", "decay_frames=1e6"});
  Tandem sweep(Joined(words, {"total_frames=1e12"}));
  const fs::path first = sweep.folder() / "all/seed=1";
  // Both pages are written while it trains.
  for (const fs::path& folder : {first, first.parent_path()}) {
    ASSERT_TRUE(Eventually([&] {
      return ReadFile(folder / "report.html").find("<polyline") !=
             std::string::npos;
    }));
    EXPECT_THAT(ReadFile(folder / "report.html"),
                HasSubstr(R"(http-equiv="refresh")"));
  }
  kill(sweep.pid(), SIGTERM);
  EXPECT_EQ(sweep.Wait(), 128 + SIGTERM);
  EXPECT_EQ(RunsOf(sweep)[0].at("state"), "waiting");
  EXPECT_FALSE(fs::exists(sweep.folder() / "all/seed=2"));

  Tandem again(words, sweep.folder());
  EXPECT_EQ(again.Wait(), 0) << again.Stderr();
  EXPECT_GT(SummaryOf(RunsOf(again)[0]).at("frames"), 2048);
  EXPECT_EQ(SummaryOf(RunsOf(again)[1]).at("frames"), 2048);
  EXPECT_THAT(ReadFile(first / "report.html"),
              Not(HasSubstr(R"(http-equiv="refresh")")));
}

TEST(Sweep, BadUsageWritesNothing) {
  ExpectFailure(Tandem(SweepOf({"--vary", "seed"})), 2, "must be KEY=A,B,C");
  ExpectFailure(Tandem(SweepOf({"--vary", "model.hidden=[8"})), 2,
                "command line");
  ExpectFailure(Tandem({"compare", "absent", "--out", "a.html"}), 2,
                "is not the folder of a run");
  const fs::path folder = NewFolder();
  fs::create_directory(folder / "all");
  WriteFile(folder / "all/report.html", "mine");
  EXPECT_EQ(Tandem(SweepOf({"--vary", "seed=1"}), folder).Wait(), 2);
  EXPECT_EQ(ReadFile(folder / "all/report.html"), "mine");
}

TEST(Compare, RanksSettingsOverTheirSeedsAndKeepsTextAsText) {
  const fs::path folder = NewFolder();
  Words words = {"compare", "--out", "pages/all.html"};
  for (const auto& [name, seed, score] : {std::tuple("plain", 1, 10),
                                          {"<script>", 1, 1},
                                          {"<script>", 2, 2},
                                          {"<script>", 3, 60}}) {
    const fs::path run = folder / absl::StrCat(name, "#\"", seed);
    fs::create_directory(run);
    WriteFile(run / "config.yaml",
              absl::StrCat("seed: ", seed, "\nactors: {count: ", seed,
                           "}\nenv: {args: {<b>: ", name, "}}\n"));
    WriteFile(
        run / "summary.json",
        absl::StrCat(R"({"frames": 9, "eval_return_mean": )", score, "}"));
    WriteFile(run / "metrics.jsonl",
              absl::StrCat(R"({"frames": 9, "<script>": )", score, "}\n"));
    words.push_back(run);
  }
  ASSERT_EQ(Tandem(words, folder).Wait(), 0);
  const std::string page = ReadFile(folder / "pages/all.html");
  EXPECT_THAT(page, HasSubstr("4 runs in 2 settings"));
  EXPECT_THAT(
      page,
      HasSubstr(
          "1</td><td>21.0</td><td>-62.9 to 104.9</td><td>&lt;script&gt;</td>"));
  EXPECT_THAT(page,
              HasSubstr(R"(href="./../%3Cscript%3E%23%222/report.html")"));
  EXPECT_THAT(page,
              testing::AllOf(Not(HasSubstr("<script")), Not(HasSubstr("<b>")),
                             Not(HasSubstr("actors.count"))));
}

TEST(List, HasWhatThisProgramHasRegistered) {
  Tandem list({"list", "--json"});
  ASSERT_EQ(list.Wait(), 0) << list.Stderr();
  const json all = json::parse(list.Stdout());
  EXPECT_TRUE(all.at("environments").contains("Corridor"));
  EXPECT_TRUE(all.at("models").contains("batch_norm"));
  EXPECT_EQ(all.at("transforms").at("FrameSkip").at("options"),
            json({"frames=4"}));
  EXPECT_EQ(all.at("keys").at("sac.tau").at("defaults"), json({"0.005"}));
  EXPECT_EQ(all.at("algorithms").at("dqn").at("model"), "q_network");
  Tandem part({"list", "algorithms"});
  EXPECT_EQ(part.Wait(), 0);
  EXPECT_THAT(part.Stdout(), testing::StartsWith("dqn "));
  ExpectFailure(Tandem({"list", "key"}), 2, "cannot list");
}

}  // namespace
}  // namespace tandem::test
