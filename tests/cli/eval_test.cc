#include <filesystem>
#include <vector>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

nlohmann::json Evaluated(const Words& arguments) {
  Tandem eval(Joined({"eval"}, arguments));
  EXPECT_EQ(eval.Wait(), 0) << eval.Stderr();
  return nlohmann::json::parse(eval.Stdout());
}

TEST(Eval, RepeatsTheRunsOwnUnlessToldOtherwise) {
  Training run(
      Brief({"seed=5", "env.id=Pendulum-v1", "model.recurrent=gru",
             "env.transforms=[RunningObservationNorm, RunningReturnNorm]"}));
  const nlohmann::json summary = run.Summary();
  const nlohmann::json again = Evaluated({run.out()});
  EXPECT_EQ(again.at("eval_return_mean"), summary.at("eval_return_mean"));
  EXPECT_EQ(again.at("eval_return_std"), summary.at("eval_return_std"));
  EXPECT_NE(Evaluated({run.out(), "--seed", "6"}).at("eval_return_mean"),
            summary.at("eval_return_mean"));
  EXPECT_NE(Evaluated({run.out(), "env.args.g=2"}).at("eval_return_mean"),
            summary.at("eval_return_mean"));
  EXPECT_EQ(Evaluated({run.out(), "--episodes", "1"}).at("eval_return_std"), 0);
  EXPECT_EQ(Evaluated({run.out(), "eval.max_steps=3"}).at("episodes_cut"), 4);

  // A list replaces the whole list, and the weights then lack its statistics.
  ExpectRefusal({"eval", run.out(), "env.transforms=[{id: RewardSum}]"},
                "cannot act in");
  ExpectRefusal({"eval", run.out(), "--episodes", "0"}, "must be at least 1");
  ExpectRefusal({"eval", run.out(), "ppo.epochs=1"},
                "only keys under env and eval");
  ExpectRefusal({"eval", run.out(), "eval.episode=1"},
                R"(did you mean "eval.episodes")");
  ExpectRefusal({"eval", run.folder()}, "is not the folder of a run");

  ExpectRefusal({"eval", run.out() / "checkpoints/000000002048"},
                "name the folder of its run");

  // As if it had run on another machine, and been killed before its end.
  WriteFile(run.out() / "config.yaml",
            absl::StrReplaceAll(ReadFile(run.out() / "config.yaml"),
                                {{"device: cpu", "device: cuda:99"}}));
  fs::remove(run.out() / "summary.json");
  fs::remove_all(run.out() / "weights");
  EXPECT_EQ(Evaluated({run.out()}), again);
}

TEST(Eval, OnTheWayIsLoggedWithWhereTheTimeWent) {
  Training run(Brief({"eval.every_frames=1000", "eval.interim_episodes=4",
                      "log.every_updates=3", "learners.count=2"}));
  const nlohmann::json summary = run.Summary();
  std::vector<int64_t> evaluated;
  for (const nlohmann::json& line : run.Metrics()) {
    if (line.contains("eval_return_mean"))
      evaluated.push_back(line.at("frames"));
    for (const char* part : {"wait_s", "update_s", "communicate_s"})
      EXPECT_GT(line.at(part), 0) << part;
  }
  EXPECT_THAT(evaluated, testing::ElementsAre(1024, 2048));
  EXPECT_EQ(run.Metrics().back().at("eval_return_mean"),
            summary.at("eval_return_mean"));
  EXPECT_THAT(ReadFile(run.out() / "report.html"),
              HasSubstr("<figcaption>eval_return_mean<"));
}

}  // namespace
}  // namespace tandem::test
