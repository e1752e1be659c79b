// Training with several agents, and self-play.

#include <csignal>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/envs/exported_policy.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

// Rounds of 256 frames.
Words Small(const Words& more) {
  return Joined(
      {"total_frames=2048", "decay_frames=1e5", "resume=true", "env.shards=4",
       "env.envs_per_shard=4", "unroll_length=16", "actors.count=0",
       "eval.episodes=40", "log.every_updates=1", "model.hidden=[16]"},
      more);
}

// Members join and leave its pool within eight rounds.
Words SelfPlay(const Words& more = {}) {
  return Small(
      Joined({"env.id=ConnectFour-v0", "ppo.epochs=1", "ppo.minibatches=2",
              "self_play={pool_size: 3, every_frames: 256, latest_fraction: "
              "0.2, sampler: hard}"},
             more));
}

Words TwoGroups(const Words& more = {}) {
  return Small(Joined(
      {"env.id=Echo", "ppo.epochs=1", "ppo.minibatches=2",
       "model.recurrent=gru", "agents.critic=observations", "unroll_length=15",
       "env.transforms=[RunningObservationNorm, RunningReturnNorm]"},
      more));
}

void AwaitMoreUpdates(const Training& run) {
  const size_t updates = run.Metrics().size();
  ASSERT_TRUE(Eventually([&] { return run.Metrics().size() > updates + 3; }));
}

json Evaluated(const Training& run, const Words& more = {}) {
  Tandem eval(Joined({"eval", run.out(), "--episodes", "200"}, more));
  EXPECT_EQ(eval.Wait(), 0) << eval.Stderr();
  return json::parse(eval.Stdout());
}

TEST(Agents, GiveTheSameWeightsThroughAKilledActorAndAResume) {
  for (const Words& job : {SelfPlay({"schedule.lag=1"}), TwoGroups()}) {
    Training stormy(Joined(job, {"actors.count=3", "total_frames=1e9",
                                 "checkpoint.every_frames=700"}));
    stormy.AwaitEvent("actor_joined", 2);
    AwaitMoreUpdates(stormy);
    ASSERT_EQ(kill(stormy.Events("actor_joined").at(1).at("pid"), SIGKILL), 0);
    stormy.AwaitEvent("actor_lost");
    AwaitMoreUpdates(stormy);
    ASSERT_EQ(kill(-stormy.pid(), SIGKILL), 0);
    stormy.Wait();
    const std::string total = absl::StrCat(
        "total_frames=",
        stormy.Metrics().back().at("frames").get<int64_t>() + 1000);
    Training resumed(Joined(job, {"actors.count=3", total}),
                     {.folder = stormy.folder()});
    EXPECT_EQ(resumed.Digest(), Training(Joined(job, {total})).Digest());
    EXPECT_EQ(resumed.Events("resumed").size(), 1);
    EXPECT_THAT(resumed.Events("resume_differs"), testing::IsEmpty());
  }
}

TEST(Agents, GiveTheSameWeightsHoweverTheWorkIsPlaced) {
  for (const Words& job :
       {SelfPlay({"learners.slices=2"}), TwoGroups({"learners.slices=2"})}) {
    const std::string expected = Training(job).Digest();
    for (const Words& place :
         std::vector<Words>{{"learners.count=2", "actors.count=1"},
                            {"actors.count=2", "actors.transport=collective"},
                            {"env.workers=2"}}) {
      EXPECT_EQ(Training(Joined(job, place)).Digest(), expected)
          << place.back();
    }
    Training remote(
        Joined(job, {"actors.remote_only=true", "learners.simulate=false"}));
    const Tandem host({"actor", "--run-dir", remote.out(), "--count=2"});
    EXPECT_EQ(remote.Digest(), expected);
  }
}

TEST(Agents, TrainOnDevices) {
  const Words job = TwoGroups({"actors.devices=[test:0]",
                               "learners.devices=[test:1]", "total_frames=700",
                               "self_play={pool_size: 2, every_frames: 200}",
                               "eval.episodes=2"});
  EXPECT_EQ(Training(Joined(job, {"actors.count=1"})).Digest(),
            Training(job).Digest());
}

TEST(Agents, LearnWithEveryAlgorithmFromRewardsOnAnothersTurn) {
  const Words replay = {"total_frames=4000", "replay.warmup_frames=256",
                        "replay.batch_size=32", "replay.steps_per_frame=0.2"};
  for (const auto& [config, words] : std::vector<std::pair<std::string, Words>>{
           {"cartpole_ppo", {"env.args.alike=true"}},
           {"cartpole_ppo",
            {"env.args.memory=true", "model.recurrent=lstm",
             "model.recurrent_size=16"}},
           {"cartpole_impala",
            {"schedule.mode=sync", "env.args.memory=true",
             "model.recurrent=gru", "model.recurrent_size=16",
             "total_frames=30000"}},
           {"cartpole_dqn", Joined(replay, {"dqn.target_every_steps=20"})},
           {"cartpole_dqn",
            Joined(replay, {"env.args.alike=true", "replay.folder=scratch",
                            "replay.sampler=prioritized"})},
           {"cartpole_pqn",
            {"pqn.epsilon_frames=5000", "pqn.minibatches=2",
             "model.hidden=[16]"}},
           {"cartpole_novelocity_dqn",
            Joined(replay,
                   {"env.args.memory=true", "env.transforms=[]",
                    "model.recurrent_size=16",
                    "r2d2={sequence_length: 4, burn_in: 2, n_steps: 2}"})},
           {"pendulum_td3",
            Joined(replay, {"env.args.continuous=true", "optimizer.lr=0.003"})},
           {"pendulum_sac", Joined(replay, {"env.args.continuous=true"})}}) {
    SCOPED_TRACE(config + testing::PrintToString(words));
    Training run(
        Small(Joined({"env.id=Echo", "total_frames=10000", "optimizer.lr=0.01"},
                     words)),
        config);
    EXPECT_GT(run.Summary().at("eval_return_mean"), 0.9);
  }
}

TEST(Agents, OffPolicyGroupsResumeExactly) {
  const Words job =
      Small({"env.id=Shifts", "agents.share=false", "replay.capacity=300",
             "replay.warmup_frames=256", "replay.batch_size=8",
             "replay.steps_per_frame=0.02"});
  Training first(Joined(job, {"total_frames=1000", "actors.count=1"}),
                 "cartpole_dqn");
  first.Summary();
  EXPECT_EQ(Training(job, "cartpole_dqn", {.folder = first.folder()}).Digest(),
            Training(job, "cartpole_dqn").Digest());
}

TEST(Agents, AbsentOnesCountInNoReturnOrNormaliser) {
  const Words job =
      Small({"env.id=Shifts", "unroll_length=12", "total_frames=384",
             "env.transforms=[RunningObservationNorm]"});
  Training apart(Joined(job, {"agents.share=false"}));
  EXPECT_DOUBLE_EQ(apart.Summary().at("eval_return_mean"),
                   (3 + 45 + 141) / 3.0);
  const json metrics = apart.Metrics().back();
  EXPECT_EQ(metrics.at("info/return/early"), 3);
  EXPECT_EQ(metrics.at("info/return/late"), 45);
  EXPECT_EQ(metrics.at("info/return/slow"), 141);
  // Padding would lower it from that of two nearly equal chances.
  EXPECT_NEAR(metrics.at("early/entropy"), 0.69, 0.03);

  ASSERT_EQ(
      Tandem({"export", apart.out(), "--out", apart.folder() / "all"}).Wait(),
      0);
  for (const auto& [group, mean] :
       {std::pair{"early", 0.5}, {"late", 14.0}, {"slow", 22.0}}) {
    int means = 0;
    for (const auto& [key, leaf] :
         Load(apart.folder() / "all" / group / "weights").value().Leaves()) {
      if (key.names().back() != "mean") continue;
      EXPECT_NEAR(leaf.item<double>(), mean, 1e-3) << group;
      ++means;
    }
    EXPECT_EQ(means, 1);
  }
}

TEST(Agents, MinibatchesWithoutStepsAreLeftOut) {
  // In a round of one game, "early" has two steps.
  Training run(Small({"env.id=Shifts", "agents.share=false", "env.shards=1",
                      "env.envs_per_shard=1", "unroll_length=6",
                      "total_frames=6", "ppo.epochs=1", "ppo.minibatches=5"}));
  run.Summary();
  EXPECT_EQ(run.Metrics().back().at("early/gradient_steps"), 2);
}

TEST(Agents, WhatTransformsMakeOfTheStateStaysWithTheCritic) {
  for (const char* transform :
       {"{id: CatFrames, in_keys: state, out_keys: more}",
        "{id: RunningObservationNorm, in_keys: state, out_keys: more}",
        "{id: RenameKeys, in_keys: state, out_keys: more}",
        "{id: CatTensors, out_key: observation}"}) {
    Tandem check({"check-env", ShippedConfig("spread_mappo"), "--steps", "2",
                  absl::StrCat("env.transforms=[", transform, "]")});
    EXPECT_EQ(check.Wait(), 0) << check.Stderr();
    EXPECT_THAT(check.Stdout(), HasSubstr("its policy reads observation."));
  }
}

TEST(Agents, AFrozenGroupStaysAsItIs) {
  const auto exported = [](const Training& run, const char* group) {
    const fs::path out = NewFolder() / "all";
    EXPECT_EQ(Tandem({"export", run.out(), "--out", out}).Wait(), 0);
    return Load(out / group / "weights").value().Clone();
  };
  Training first(TwoGroups({"total_frames=500"}));
  first.Summary();
  const TensorDict left = exported(first, "left");
  const TensorDict right = exported(first, "right");
  Training second(TwoGroups({"agents.frozen=[left]"}),
                  {.folder = first.folder()});
  second.Summary();
  EXPECT_TRUE(Equal(exported(second, "left"), left));
  EXPECT_FALSE(Equal(exported(second, "right"), right));
  Training third(TwoGroups({"total_frames=3000"}), {.folder = first.folder()});
  third.Summary();
  EXPECT_FALSE(Equal(exported(third, "left"), left));
}

TEST(Agents, AnExportActsOnOneAgentsOwnObservation) {
  Training run(Small({"env.id=Spread-v0", "agents.critic=state",
                      "env.transforms=[RunningObservationNorm]"}));
  run.Summary();
  Tandem rollout({"rollout", "Spread-v0", "--envs", "2", "--steps", "30",
                  "--policy", run.out(), "--deterministic", "--out", "data"});
  ASSERT_EQ(rollout.Wait(), 0) << rollout.Stderr();
  const TensorDict data = Load(rollout.folder() / "data").value();
  ASSERT_EQ(
      Tandem({"export", run.out(), "--out", run.folder() / "policy"}).Wait(),
      0);
  const auto policy = ExportedPolicy::Load(run.folder() / "policy", 2).value();
  for (int64_t t = 0; t < 30; ++t) {
    const TensorDict own = Index(data, {at::indexing::Slice(), t})
                               .GetNested({"agents", "agent_1"});
    EXPECT_TRUE(
        Equal(policy->Act(own.Select({"observation"}), Bools({0, 0}))["action"],
              own["action"]));
  }
}

TEST(SelfPlay, RatesItsProgressAndPlaysOthers) {
  Training weak(SelfPlay({"total_frames=256"}));
  Training strong(SelfPlay(
      {"total_frames=150000", "decay_frames=150000", "env.envs_per_shard=32",
       "self_play.every_frames=25000", "self_play.pool_size=4",
       "optimizer.lr=0.005", "ppo.minibatches=8", "model.hidden=[64]"}));
  weak.Summary();
  EXPECT_GT(strong.Summary().at("eval_return_mean"), 0.5);
  const json metrics = strong.Metrics().back();
  EXPECT_EQ(metrics.at("self_play/pool_size"), 4);
  EXPECT_GT(metrics.at("self_play/rating"), 100);
  EXPECT_GT(metrics.at("self_play/score_against_oldest"), 0.5);

  const json against_random = Evaluated(strong, {"--against", "random"});
  EXPECT_EQ(Evaluated(strong), against_random);
  for (const char* side : {"win_rate/player_0", "win_rate/player_1"})
    EXPECT_GT(against_random.at("eval_info").at(side), 0.7);
  EXPECT_GT(Evaluated(strong, {"--against", weak.out()})
                .at("eval_info")
                .at("win_rate"),
            0.65);
  EXPECT_LT(Evaluated(weak, {"--against", strong.out()})
                .at("eval_info")
                .at("win_rate"),
            0.35);
  EXPECT_EQ(Evaluated(strong, {"--against", "self"}).at("eval_return_mean"), 0);
  EXPECT_THAT(ReadFile(strong.out() / "report.html"), HasSubstr("Self-play"));
}

TEST(Agents, RefusalsNameTheCause) {
  for (const auto& [words, cause] : std::vector<std::pair<Words, const char*>>{
           {{"agents.share=false"}, "several agents"},
           {{"self_play.pool_size=2"}, "several agents"},
           {{"env.id=Echo", "agents.groups.all=[left, right]"},
            "differ in their spaces"},
           {{"env.id=Echo", "agents.frozen=[left, right]"}, "frozen"},
           {{"env.id=Echo", "self_play.latest_fraction=0.1"},
            "needs self_play.pool_size"},
           {{"env.id=Echo", "self_play.pool_size=1",
             "agents.sides.all=[left, right]"},
            "at least two sides"}}) {
    ExpectFailure(Training(Small(words)), 2, cause);
  }
  ExpectFailure(Training(Small({"env.id=Echo", "agents.critic=observations"}),
                         "cartpole_dqn"),
                2, "agents.critic");
  Training skipping(Small({"env.id=Echo", "env.transforms=[FrameSkip]"}));
  EXPECT_EQ(skipping.Wait(), 1);
  EXPECT_THAT(skipping.Stderr(), HasSubstr("cannot serve several agents"));
  Training alone(Small({"total_frames=1"}));
  Training echo(TwoGroups({"total_frames=1"}));
  Training four(SelfPlay({"total_frames=1"}));
  for (Training* run : {&alone, &echo, &four}) run->Summary();
  ExpectRefusal({"eval", alone.out(), "--against", "random"}, "several agents");
  ExpectRefusal({"eval", echo.out(), "--against", four.out()}, "cannot act in");
}

}  // namespace
}  // namespace tandem::test
