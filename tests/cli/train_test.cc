// What a training run gives.

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

using testing::HasSubstr;

std::string Digest(const Words& overrides,
                   std::string_view config = "cartpole_ppo") {
  return Training(Brief(overrides), config).Summary().at("weights_sha256");
}

void ExpectSameForAnyActors(Words overrides, std::string_view config) {
  SCOPED_TRACE(absl::StrJoin(overrides, " "));
  overrides.emplace_back("actors.count=0");
  const std::string alone = Digest(overrides, config);
  for (const char* actors : {"actors.count=1", "actors.count=3"}) {
    overrides.back() = actors;
    EXPECT_EQ(Digest(overrides, config), alone) << actors;
  }
}

TEST(Train, TheFirstCommandSolvesCartPole) {
  Training run({});
  const nlohmann::json summary = run.Summary();
  EXPECT_GE(summary.at("eval_return_mean").get<double>(), 475);
  EXPECT_EQ(summary.at("actors_joined"), 2);
  EXPECT_EQ(summary.at("actors_lost"), 0);
  EXPECT_THAT(
      run.Stderr(),
      testing::ContainsRegex("100%.* frames/s  return [0-9.]+  0:00 left\n"));
  EXPECT_THAT(run.Stderr(), testing::Not(HasSubstr("\r")));
  EXPECT_EQ(run.Stdout(), "");
}

TEST(Train, WeightsDoNotDependOnTheActors) {
  for (const char* kernels : {"kernels=true", "kernels=false"}) {
    ExpectSameForAnyActors({kernels}, "cartpole_ppo");
    ExpectSameForAnyActors(
        {kernels, "model.hidden=[7, 33, 5]", "env.envs_per_shard=3"},
        "cartpole_ppo");
    ExpectSameForAnyActors({kernels, "model.hidden=[19]",
                            "model.activation=relu", "schedule.lag=1"},
                           "pendulum_ppo");
  }
}

TEST(Train, NorOnThemWithSeveralLearnerThreads) {
  ExpectSameForAnyActors(
      {"total_frames=1e4", "unroll_length=128", "env.envs_per_shard=16"},
      "bench/w1");
}

TEST(Train, WeightsDependOnTheSeedAndTheLag) {
  std::set<std::string> digests;
  for (const char* change :
       {"seed=0", "seed=1", "seed=4294967296", "schedule.lag=1"}) {
    digests.insert(Digest({"actors.count=0", change}));
  }
  EXPECT_EQ(digests.size(), 4);
}

TEST(Train, TheResolvedConfigRepeatsTheRunInAFreshFolder) {
  Training first(
      Brief({"seed=3", "model.hidden=[9]", "env.args.max_episode_steps=12"}));
  const nlohmann::json summary = first.Summary();
  EXPECT_THAT(ReadFile(first.out() / "config.yaml"),
              HasSubstr("value_coef: 0.5"));
  Tandem again({"train", "run/config.yaml"}, first.folder());
  ASSERT_EQ(again.Wait(), 0) << again.Stderr();
  const std::filesystem::path out =
      std::filesystem::directory_iterator(first.folder() / "runs")->path();
  EXPECT_EQ(ReadFile(out / "config.yaml"),
            ReadFile(first.out() / "config.yaml"));
  EXPECT_EQ(nlohmann::json::parse(ReadFile(out / "summary.json"))
                .at("weights_sha256"),
            summary.at("weights_sha256"));
}

TEST(Train, TheRunFolderHasTheDocumentedRecords) {
  Training run(Brief({"log.every_updates=3", "env.args.max_episode_steps=4"}));
  const nlohmann::json summary = run.Summary();
  EXPECT_EQ(summary.at("format_version"), 1);
  EXPECT_EQ(summary.at("frames"), 2048);
  EXPECT_DOUBLE_EQ(summary.at("frames_per_s").get<double>(),
                   2048 / summary.at("wall_s").get<double>());
  EXPECT_EQ(summary.at("eval_return_mean"), 4);
  EXPECT_EQ(summary.at("eval_return_std"), 0);

  std::vector<int64_t> frames;
  for (const nlohmann::json& line : run.Metrics()) {
    EXPECT_EQ(line.at("episode_return_mean"), 4);
    EXPECT_EQ(4 * line.at("episodes").get<int64_t>(),
              line.at("frames").get<int64_t>() -
                  (frames.empty() ? 0 : frames.back()));
    EXPECT_LE(line.at("wall_s"), summary.at("wall_s"));
    frames.push_back(line.at("frames"));
  }
  EXPECT_THAT(frames, testing::ElementsAre(768, 1536, 2048));
  EXPECT_THAT(run.AwaitEvent("listening").at("address").get<std::string>(),
              testing::StartsWith("127.0.0.1:"));
  EXPECT_TRUE(run.AwaitEvent("actor_joined").contains("host"));
}

TEST(Train, AUsersEnvironmentIsLearnedOnActors) {
  // Walking straight takes 5 steps at most.
  EXPECT_GE(
      Training({"env.id=Corridor", "total_frames=5000", "eval.max_steps=50"})
          .Summary()
          .at("eval_return_mean")
          .get<double>(),
      -5);
}

TEST(Train, DropoutAndMemoryGiveTheSameWeightsForAnyActors) {
  for (const char* model :
       {"model.id=dropout", "model.id=memory", "model.id=cell"}) {
    SCOPED_TRACE(model);
    const nlohmann::json alone =
        Training(Brief({model, "actors.count=0"})).Summary();
    const nlohmann::json shared =
        Training(Brief({model, "actors.count=3"})).Summary();
    EXPECT_EQ(shared["weights_sha256"], alone["weights_sha256"]);
    EXPECT_EQ(shared["eval_return_mean"], alone["eval_return_mean"]);
  }
  const auto digest = [](const char* share) {
    return Training(Brief({"model.id=dropout", share, "actors.count=0"}))
        .Summary()["weights_sha256"];
  };
  EXPECT_NE(digest("model.p=0"), digest("model.p=0.3"));
}

TEST(Train, PrimesTheEnvironmentOfARecurrentPolicy) {
  Training run(Brief({"model.id=memory", "actors.count=0"}));
  run.Summary();
  test::Tandem rollout({"rollout", "CartPole-v1", "--envs", "2", "--steps", "3",
                        "--out", "data", "--policy", run.out()});
  ASSERT_EQ(rollout.Wait(), 0) << rollout.Stderr();
  EXPECT_TRUE(std::filesystem::exists(rollout.folder() /
                                      "data/next/recurrent_state_c.memmap"));

  Training separate(Brief({"model.id=memory", "model.shared=false"}));
  EXPECT_EQ(separate.Wait(), 2);
  EXPECT_THAT(separate.Stderr(), testing::HasSubstr("SharedActorCritic"));
}

}  // namespace
}  // namespace tandem::test
