#include <csignal>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// An episode lasts for its limit, and a round has 32 steps.
Words Limits(const Words& more) {
  return Brief(Joined({"env.id=Pendulum-v1", "ppo.epochs=1", "actors.count=0",
                       "decay_frames=2048", "resume=true"},
                      more));
}

std::vector<double> Column(Training& run, const char* name) {
  run.Summary();
  std::vector<double> values;
  for (const nlohmann::json& line : run.Metrics())
    values.push_back(line.at(name));
  return values;
}

TEST(Curriculum, FollowsTheFramesAndEvaluatesAtItsLastValue) {
  Training run(
      Limits({"curriculum.max_episode_steps={from: 5, to: 15, stages: 3, "
              "frames: 1024}",
              "eval.max_steps=15"}));
  EXPECT_THAT(Column(run, "episode_length_mean"),
              ElementsAre(5, 5, 10, 10, 15, 15, 15, 15));
  EXPECT_EQ(Column(run, "curriculum/max_episode_steps"),
            Column(run, "episode_length_mean"));
  EXPECT_EQ(run.Events("curriculum").at(1).at("frames"), 1024);
  EXPECT_TRUE(run.Events("shard_restarted").empty());
  // No episode was cut short.
  EXPECT_TRUE(run.Summary().at("warnings").empty());
}

TEST(Curriculum, AMetricCountsOnlyTheEpisodesOfItsOwnStage) {
  Training run(
      Limits({"curriculum.max_episode_steps={values: [4, 8, 16], metric: "
              "episode_length_mean, below: 7, episodes: 100}",
              "schedule.lag=2"}));
  // The two rounds that were under way still have the first value.
  EXPECT_THAT(Column(run, "episode_length_mean"),
              ElementsAre(4, 4, 4, 4, 8, 8, 8, 8));
  EXPECT_THAT(run.Summary().at("warnings").dump(),
              HasSubstr("only to 8, and not to 16"));

  Training unseen(
      Limits({"curriculum.g={values: [1, 2], metric: info/succes, above: 0}"}));
  EXPECT_THAT(unseen.Summary().at("warnings").dump(),
              HasSubstr("no episode has reported info/succes"));
}

TEST(Curriculum, RepeatsThroughAKilledActorAResumeAndOtherLearners) {
  const Words job = Limits(
      {std::string(
           "curriculum.max_episode_steps={values: [20, 50, 70, 90], metric: "
           "episode_length_mean, above: 1, episodes: 30}"),
       "curriculum.g={values: [2, 6, 9], frames: [700, 9000]}",
       "schedule.lag=1", "learners.slices=2", "ppo.entropy_coef=0.1",
       "ppo.entropy_coef_decay=linear", "ppo.entropy_coef_end=0.01"});
  Training first(Joined(job, {"total_frames=1024", "learners.count=2"}));
  first.Summary();
  Training rough(Joined(job, {"total_frames=1e12", "actors.count=2"}),
                 Setting{first.folder()});
  rough.AwaitEvent("resumed");
  const pid_t actor = rough.AwaitEvent("actor_joined").at("pid");
  rough.AwaitEvent("curriculum", 2);
  kill(actor, SIGKILL);
  rough.AwaitEvent("actor_lost");
  kill(rough.pid(), SIGTERM);
  ASSERT_EQ(rough.Wait(), 128 + SIGTERM);
  const std::string total =
      absl::StrCat("total_frames=",
                   rough.Metrics().back().at("frames").get<int64_t>() + 10'000);
  Training last(Joined(job, {total}), Setting{first.folder()});
  EXPECT_EQ(last.Digest(), Training(Joined(job, {total})).Digest());
  EXPECT_EQ(last.Events("curriculum").size(), 5);
}

// A tenth of a random policy's episodes have at most 11 steps, and those end
// first.
TEST(Curriculum, IsNotFooledByTheEpisodesThatEndFirst) {
  Training run(Limits(
      {"env.id=CartPole-v1", "env.envs_per_shard=64", "unroll_length=4",
       "total_frames=40000", "optimizer.lr=0",
       std::string("curriculum.max_episode_steps={values: [400, 500], metric: "
                   "episode_length_mean, below: 13, episodes: 10}")}));
  run.Summary();
  EXPECT_TRUE(run.Events("curriculum").empty());
}

TEST(Curriculum, ServesSeveralAgents) {
  const Words job =
      Limits({"env.id=Spread-v0",
              "curriculum.local_ratio={values: [1, 0], frames: 1000}"});
  Training run(job);
  EXPECT_EQ(run.Digest(), Training(Joined(job, {"actors.count=2"})).Digest());
  EXPECT_NE(run.Digest(),
            Training(Limits({"env.id=Spread-v0", "env.args.local_ratio=1"}))
                .Digest());
}

TEST(Curriculum, WhatWouldFailLaterIsRefusedAtTheStart) {
  const auto refused = [](const char* word, const char* message) {
    ExpectFailure(Training({"env.id=Spread-v0", word}), 2, message);
  };
  refused("curriculum.local_ratio={values: [7, 1], frames: 9}",
          R"(cannot have the value "7")");
  refused("curriculum.N={values: [2, 3], frames: 9}", "cannot have the value");
  refused("curriculum.N={values: [2, 3]}",
          "exactly one of frames, above and below");
  refused("curriculum.N={values: [2, 3, 4], frames: [9, 5]}",
          "2 rising numbers");
  refused("curriculum.N={values: [3, 3], frames: 9, episodes: 1}",
          "unknown key");
  refused("curriculum.M={values: [2, 3], frames: 9}", "unknown key");
  refused("curriculum.N=3", "must be a section");
  refused("eval.env_args.loca_ratio=1", R"(did you mean "local_ratio")");
}

TEST(EntropySchedule, TheLossHasTheWeightOfItsFrames) {
  for (const std::string algorithm : {"ppo", "impala"}) {
    Training run({"eval.episodes=1", "actors.count=0", "total_frames=2048",
                  "decay_frames=1024", "env.shards=4", "env.envs_per_shard=2",
                  "unroll_length=32", algorithm + ".value_coef=0",
                  algorithm + ".entropy_coef=0.5",
                  algorithm + ".entropy_coef_decay=linear",
                  algorithm + ".entropy_coef_end=0.1", "log.every_updates=1"},
                 "cartpole_" + algorithm);
    run.Summary();
    std::vector<double> weights;
    for (const nlohmann::json& line : run.Metrics()) {
      weights.push_back((line.at("loss_objective").get<double>() -
                         line.at("loss").get<double>()) /
                        line.at("entropy").get<double>());
    }
    EXPECT_THAT(weights,
                testing::Pointwise(testing::DoubleNear(1e-4),
                                   {0.5, 0.4, 0.3, 0.2, 0.1, 0.1, 0.1, 0.1}))
        << algorithm;
  }
}

}  // namespace
}  // namespace tandem::test
