#include <algorithm>
#include <csignal>
#include <filesystem>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/process.h"

namespace tandem {
namespace {

using test::Brief;
using test::Tandem;
using test::Training;
using testing::HasSubstr;

constexpr const char* kNormalised =
    "env.transforms=[RunningObservationNorm, {id: RunningReturnNorm, gamma: "
    "0.9}, {id: CatFrames, frames: 2}]";

std::vector<int64_t> ChildrenOf(int64_t pid) {
  std::vector<int64_t> children;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    const std::string status = test::ReadFile(process.path() / "status");
    if (absl::StrContains(status, absl::StrCat("\nPPid:\t", pid, "\n")) &&
        process.path().filename() != "self") {
      children.push_back(std::stoll(process.path().filename()));
    }
  }
  return children;
}

TEST(Workers, OfAnyKindAndNumberGiveTheSameWeights) {
  const nlohmann::json expected =
      Training(Brief({kNormalised, "actors.count=0"})).Summary();
  for (const test::Words& words :
       {test::Words{"env.workers=2", "env.worker_kind=serial",
                    "actors.count=1"},
        {"env.workers=2", "env.worker_kind=thread", "actors.count=3"},
        {"env.workers=1", "env.worker_kind=process", "actors.count=2"}}) {
    const nlohmann::json summary =
        Training(Brief({kNormalised, words[0], words[1], words[2]})).Summary();
    EXPECT_EQ(summary["weights_sha256"], expected["weights_sha256"])
        << words[1];
    EXPECT_EQ(summary["eval_return_mean"], expected["eval_return_mean"])
        << words[1];
  }
}

TEST(Workers, EndWhenTheirParentIsKilled) {
  Training run({"env.workers=2", "env.worker_kind=process", "env.shards=1",
                "actors.count=0", "total_frames=1e9"});
  ASSERT_TRUE(test::Eventually([&] { return !run.Metrics().empty(); }));
  const std::vector<int64_t> workers = ChildrenOf(run.pid());
  ASSERT_EQ(workers.size(), 2);
  kill(run.pid(), SIGKILL);
  EXPECT_TRUE(test::Eventually(
      [&] { return std::ranges::none_of(workers, test::IsRunning); }));
}

TEST(Transforms, StayWithTheRunAndLeaveItsReturnsTrue) {
  Training run(Brief({kNormalised, "actors.count=0"}));
  const nlohmann::json summary = run.Summary();
  // CartPole pays 1 for each step.
  const nlohmann::json line = run.Metrics().back();
  EXPECT_EQ(line["episode_return_mean"], line["episode_length_mean"]);

  Tandem again({"train", run.out() / "config.yaml", "out=again"});
  ASSERT_EQ(again.Wait(), 0) << again.Stderr();
  EXPECT_THAT(test::ReadFile(again.folder() / "again/summary.json"),
              HasSubstr(summary["weights_sha256"].get<std::string>()));

  // With the run's statistics, a reward of 1 is scaled down.
  Tandem rollout(
      {"rollout", "CartPole-v1", "--out", "data", "--policy", run.out()});
  ASSERT_EQ(rollout.Wait(), 0) << rollout.Stderr();
  Tandem inspect({"inspect", rollout.folder() / "data", "--json"});
  ASSERT_EQ(inspect.Wait(), 0);
  const auto leaves = nlohmann::json::parse(inspect.Stdout())["leaves"]
                          .get<std::vector<nlohmann::json>>();
  const auto reward =
      std::ranges::find_if(leaves, [](const nlohmann::json& leaf) {
        return leaf["key"] == nlohmann::json::array({"next", "reward"});
      });
  ASSERT_NE(reward, leaves.end());
  EXPECT_LT((*reward)["max"], 0.9);
}

TEST(Transforms, ThatDoNotFitAreBadUsage) {
  for (const auto& [option, complaint] :
       {std::pair("env.transforms=[StepCounter, RewardSun]",
                  R"("env.transforms.1.id" must be one of)"),
        {"env.transforms=GrayScale",
         R"("env.transforms.0.id" is GrayScale, which cannot be used here)"},
        {"env.transforms=[{id: FrameSkip, frame: 2}]",
         R"(did you mean "env.transforms.0.frames"?)"},
        {"env.workers=999", R"("env.workers" must be at most)"},
        {"env.device=cuda:7", "has no such device"}}) {
    Training run(Brief({option}));
    EXPECT_EQ(run.Wait(), 2) << option;
    EXPECT_THAT(run.Stderr(), HasSubstr(complaint));
  }
}

TEST(CheckEnv, TellsSoundFromBrokenAndFromBadUsage) {
  Tandem sound({"check-env", "Pendulum-v1", "g=9"});
  EXPECT_EQ(sound.Wait(), 0) << sound.Stderr();
  EXPECT_EQ(sound.Stdout(),
            "Pendulum-v1 passed 300 steps of 4 environments, in which 4 "
            "episodes ended\nIt has snapshots, so its episodes go on when "
            "their actor is lost.\n");

  Tandem broken({"check-env", "Faulty", "fault=nan", "at=5"});
  EXPECT_EQ(broken.Wait(), 1);
  EXPECT_THAT(broken.Stderr(),
              HasSubstr(R"(at step 5 in a collector: "observation" has NaN)"));

  Tandem misspelt({"check-env", "Pendulum-v1", "gg=9"});
  EXPECT_EQ(misspelt.Wait(), 2);
  EXPECT_THAT(misspelt.Stderr(), HasSubstr(R"(did you mean "g"?)"));
}

}  // namespace
}  // namespace tandem
