#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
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

  EXPECT_EQ(Evaluated({run.out() / "checkpoints/000000002048"}), again);
  EXPECT_EQ(Evaluated({run.out(), "--best"}), again);
  EXPECT_NE(Evaluated({run.out(), "--sample"}).at("eval_return_mean"),
            again.at("eval_return_mean"));
  // Student's interval for four episodes.
  EXPECT_NEAR(again.at("eval_return_ci_high").get<double>() -
                  again.at("eval_return_mean").get<double>(),
              3.1824 / std::sqrt(3) * again.at("eval_return_std").get<double>(),
              1e-6);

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
              HasSubstr("<figcaption>eval_return_mean,"));
}

// By the frames that they are of.
std::map<int64_t, double> Scores(const Training& run,
                                 const char* name = "eval_return_mean") {
  std::map<int64_t, double> scores;
  for (const nlohmann::json& line : run.Metrics()) {
    if (line.contains(name)) scores[line.at("eval_frames")] = line.at(name);
  }
  return scores;
}

nlohmann::json BestOf(const Training& run) {
  return nlohmann::json::parse(ReadFile(run.out() / "best/summary.json"));
}

TEST(Best, IsTheSameInTheBackgroundAndAcrossAResume) {
  const Words job = Brief({"env.id=Pendulum-v1", "optimizer.lr=0.02",
                           "decay_frames=1e6", "resume=true", "actors.count=0",
                           "eval.every_frames=256", "eval.interim_episodes=4",
                           "env.transforms=[RunningObservationNorm]"});
  Training run(job);
  const nlohmann::json summary = run.Summary();
  const std::map<int64_t, double> scores = Scores(run);
  const auto [frames, value] = *std::ranges::max_element(
      scores, {}, &std::map<int64_t, double>::value_type::second);
  ASSERT_LT(frames, 2048);
  EXPECT_EQ(summary.at("best_frames"), frames);
  EXPECT_EQ(Evaluated({run.out(), "--best"}).at("eval_return_mean"), value);
  EXPECT_EQ(BestOf(run).at("weights_sha256"),
            Training(Joined(job, {"eval.every_frames=0",
                                  absl::StrCat("total_frames=", frames)}))
                .Digest());

  Training half(Joined(job, {"eval.background=true", "total_frames=1024"}));
  half.Summary();
  Training rest(Joined(job, {"eval.background=true"}), Setting{half.folder()});
  EXPECT_EQ(rest.Digest(), run.Digest());
  EXPECT_EQ(Scores(rest), scores);
  EXPECT_EQ(BestOf(rest), BestOf(run));
}

TEST(Best, OfAnAttemptWithoutACheckpointIsSetAside) {
  const Words job =
      Brief({"actors.count=0", "resume=true", "eval.every_frames=1024"});
  Training first(job);
  first.Summary();
  for (const char* name : {"checkpoints", "weights", "summary.json"})
    fs::remove_all(first.out() / name);
  Training second(Joined(job, {"env.id=Pendulum-v1"}), Setting{first.folder()});
  second.Summary();
  EXPECT_LT(BestOf(second).at("best_value"), 0);
  EXPECT_TRUE(fs::exists(second.out() / "best.earlier/weights"));
}

TEST(Best, MayBeTheLowestOfAnInfoMetric) {
  const Words job =
      Brief({"env.id=Spread-v0", "actors.count=0", "eval.every_frames=512",
             "eval.interim_episodes=4", "eval.best_is=lowest"});
  Training run(Joined(job, {"eval.best_by=info/return/agent"}));
  run.Summary();
  EXPECT_EQ(BestOf(run).at("best_value"),
            std::ranges::min(Scores(run, "eval_info/return/agent") |
                             std::views::values));
  EXPECT_EQ(Tandem({"export", run.out(), "--best", "--out", "policy"}).Wait(),
            0);

  Training misspelt(Joined(job, {"eval.best_by=info/sucess"}));
  EXPECT_THAT(misspelt.Summary().at("warnings").dump(),
              HasSubstr("which the evaluation has not reported"));
  ExpectRefusal({"eval", misspelt.out(), "--best"}, "has no best policy");
}

TEST(Eval, HasOptionsOfItsOwnOnTheLearnerAndOnAnActor) {
  const Words job =
      Brief({"env.id=Pendulum-v1", "eval.env_args.g=2", "eval.sample=true"});
  Training plain(Brief({"env.id=Pendulum-v1"}));
  Training run(job);
  EXPECT_EQ(run.Digest(), plain.Digest());
  const nlohmann::json score = run.Summary().at("eval_return_mean");
  EXPECT_EQ(Evaluated({plain.out(), "env.args.g=2", "--sample"})
                .at("eval_return_mean"),
            score);
  EXPECT_EQ(Training(Joined(job, {"learners.simulate=false"}))
                .Summary()
                .at("eval_return_mean"),
            score);
  EXPECT_EQ(Evaluated({run.out(), "env.args.g=10", "eval.sample=false"}),
            Evaluated({plain.out()}));
}

TEST(Damage, WeightsAreRefusedByTheirHash) {
  Training run(Brief({"actors.count=0"}));
  run.Summary();
  Tandem exporting({"export", run.out(), "--out", "policy"});
  ASSERT_EQ(exporting.Wait(), 0);
  const fs::path checkpoint = run.out() / "checkpoints/000000002048";
  for (const auto& [source, policy] :
       {std::pair(run.out(), "weights/policy"),
        {checkpoint, "learner/weights/policy"},
        {exporting.folder() / "policy", "weights"}}) {
    const fs::path file = source / policy / "parameters/head/0/weight.memmap";
    WriteFile(file, std::string(fs::file_size(file), '\0'));
    ExpectFailure(Training({"init_from=" + source.string()}), 2, "match");
  }
  ExpectFailure(Tandem({"eval", run.out()}), 1,
                "do not match the weights_sha256");
}

TEST(Damage, ABadLineOfMetricsCostsOnlyItselfAndASpentDecayIsRepeated) {
  Training run(Brief({"actors.count=0", "resume=true"}));
  run.Summary();
  WriteFile(
      run.out() / "metrics.jsonl",
      ReadFile(run.out() / "metrics.jsonl").replace(0, 4, "\xff\xff\xff\xff"));
  Training longer(Brief({"actors.count=0", "resume=true", "total_frames=2304"}),
                  Setting{run.folder()});
  EXPECT_THAT(longer.Summary().at("warnings").dump(),
              HasSubstr("resume with decay_frames=2304"));
  EXPECT_EQ(longer.Metrics().size(), 8);
  EXPECT_EQ(longer.Metrics().front().at("update"), 2);
}

TEST(Damage, ANanInTheLastEvaluationFailsTheRunAndKeepsItsWeights) {
  Training run(
      Brief({"env.id=Faulty", "env.args.at=3", "eval.env_args.fault=nan",
             "eval.max_steps=9", "actors.count=0"}));
  EXPECT_EQ(run.Wait(), 1);
  EXPECT_THAT(run.Stderr(),
              testing::ContainsRegex("the last evaluation has failed: .*nan"));
  EXPECT_FALSE(fs::exists(run.out() / "summary.json"));
  EXPECT_EQ(Evaluated({run.out(), "env.args.fault=none"}).at("episodes_cut"),
            4);
}

}  // namespace
}  // namespace tandem::test
