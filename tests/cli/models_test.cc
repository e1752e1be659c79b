// What the built-in models learn, and by which path.

#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/exported_policy.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Words OnCue(const std::string& algorithm, const Words& more) {
  Words pace = algorithm == "ppo" || algorithm == "impala" || algorithm == "pqn"
                   ? Words{"total_frames=12800"}
                   : Words{"total_frames=2560", "replay.batch_size=32",
                           "replay.steps_per_frame=0.5"};
  if (more.empty() || !more.front().starts_with("model.id="))
    pace.emplace_back("model.hidden=[16]");
  return Joined(
      Joined({"env={id: Cue, shards: 1, envs_per_shard: 32, transforms: []}",
              "unroll_length=4", "actors.count=0", "schedule.mode=sync",
              "optimizer.lr=0.01"},
             pace),
      more);
}

double Learned(const std::string& algorithm, const Words& more) {
  return Training(OnCue(algorithm, more),
                  algorithm == "sac" || algorithm == "td3"
                      ? "pendulum_" + algorithm
                      : "cartpole_" + algorithm)
      .Summary()
      .at("eval_return_mean");
}

TEST(Models, LearnNestedActionsOfEveryKind) {
  EXPECT_GT(Learned("ppo", {"env.args.space=mixed"}), -0.05);
  EXPECT_GT(Learned("impala", {"env.args.space=mixed", "model.recurrent=gru"}),
            -0.15);
  EXPECT_EQ(Learned("dqn", {"env.args.space=discrete", "dqn.n_steps=1"}), 0);
  EXPECT_EQ(Learned("pqn", {"env.args.space=discrete",
                            "pqn.epsilon_frames=9000", "pqn.minibatches=2"}),
            0);
  EXPECT_GT(Learned("ppo", {"model.id=two_samplers"}), -0.1);
}

TEST(Models, LearnAlikeInAnyUnitsOfTheAction) {
  for (const char* algorithm : {"ppo", "sac", "td3"}) {
    const double plain = Learned(algorithm, {});
    EXPECT_GT(plain, -0.15) << algorithm;
    EXPECT_NEAR(
        Learned(algorithm, {"env.args.radius=50", "env.args.centre=150"}),
        plain, 0.03)
        << algorithm;
    EXPECT_NEAR(Learned(algorithm, {"env.args.radius=0.01"}), plain, 0.03)
        << algorithm;
  }
  EXPECT_GT(Learned("ppo", {"env.args.radius=50", "env.args.centre=150",
                            "env.transforms=[{id: ActionClipping, "
                            "in_keys_inv: [action/push, action/arm]}]"}),
            -0.15);
}

TEST(Models, ExportAPolicyThatNeedsNoPrivilegedInput) {
  for (const bool mixed_in : {false, true}) {
    Training run(OnCue(
        "ppo", {"total_frames=128",
                "model.actor.inputs=" + std::string(mixed_in ? "copy" : "cue"),
                "env.transforms=[{id: ObservationNorm, in_keys: [hint], "
                "out_keys: [copy]}]"}));
    run.Summary();
    Tandem command({"export", run.out(), "--out", "policy"});
    ASSERT_EQ(command.Wait(), 0) << command.Stderr();
    const auto policy =
        ExportedPolicy::Load(command.folder() / "policy").value();
    TensorDict seen = policy->specs().observation.Zero();
    const TensorDict expected = policy->Act(seen, Bools({1}));
    seen.Erase("hint");
    if (mixed_in) {
      EXPECT_ERROR("a transform may need an observation that was left out",
                   policy->Act(seen, Bools({1})));
    } else {
      EXPECT_TRUE(Equal(policy->Act(seen, Bools({1})), expected));
    }
  }
}

TEST(Models, GetScaledRewardsFromTheFirstRoundOn) {
  Training run({"total_frames=16384", "schedule.lag=1", "actors.count=0"},
               "pendulum_ppo");
  run.Summary();
  for (const nlohmann::json& line : run.Metrics())
    EXPECT_LT(line.at("loss_critic"), 10);
}

TEST(Models, GetNoEarlyRewardPastALaterClip) {
  const auto first_loss = [](const std::string& last) -> double {
    Training run(
        {"total_frames=1", "actors.count=0", "optimizer.lr=0",
         "env.transforms=[{id: RewardScaling, scale: 0.001}, " + last + "]"},
        "pendulum_ppo");
    run.Summary();
    return run.Metrics().front().at("loss_critic");
  };
  const std::string clip = "{id: RewardClipping, low: -0.05, high: 0.05}";
  const double unscaled = first_loss(clip);
  EXPECT_NEAR(first_loss("RunningReturnNorm, " + clip), unscaled, 1e-4);
  EXPECT_GT(first_loss("RunningReturnNorm"), unscaled + 0.01);
}

// What is on the general path in collecting, and in updates.
std::vector<Words> GeneralIn(Training& run) {
  run.Summary();
  std::vector<Words> parts;
  for (const nlohmann::json& event : run.Events("execution")) {
    EXPECT_EQ(event.at("part"), parts.empty() ? "collect" : "update");
    Words& own = parts.emplace_back();
    for (const nlohmann::json& entry : event.at("general")) {
      own.push_back(entry.at("what"));
      EXPECT_NE(entry.at("reason"), "");
    }
  }
  return parts;
}

Words OneUpdate(const Words& more = {}) {
  return Joined({"total_frames=1", "actors.count=0", "eval.episodes=1",
                 "eval.max_steps=1"},
                more);
}

// tests/gym has those that need Python.
TEST(Execution, EveryShippedConfigIsOnTheFastPath) {
  int seen = 0;
  const std::filesystem::path folder =
      std::filesystem::path(ShippedConfig("cartpole_ppo")).parent_path();
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(folder)) {
    const std::filesystem::path& file = entry.path();
    if (file.extension() != ".yaml" ||
        ReadFile(file).find("gym:") != std::string::npos ||
        ReadFile(file).find("pettingzoo:") != std::string::npos)
      continue;
    Words placed;
    if (file.stem().string().starts_with("gpu_")) {
      placed = {"actors.devices=test", "learners.devices=test",
                "env.envs_per_shard=4"};
      if (file.stem() == "gpu_cartpole") placed.emplace_back("env.device=test");
    }
    // The event follows the first gradient step.
    if (ReadFile(file).find("replay:") != std::string::npos) {
      placed.insert(placed.end(),
                    {"replay.warmup_frames=0", "replay.steps_per_frame=0.0625",
                     "total_frames=32"});
    }
    Training run(OneUpdate(placed),
                 file.lexically_relative(folder).replace_extension().string());
    EXPECT_THAT(GeneralIn(run), ElementsAre(IsEmpty(), IsEmpty())) << file;
    EXPECT_THAT(run.Stderr(), testing::Not(HasSubstr("general path")));
    ++seen;
  }
  EXPECT_GE(seen, 20);
}

TEST(Execution, NamesOnlyWhatIsOnTheGeneralPath) {
  Training dropout(OneUpdate({"model.id=dropout", "actors.count=1",
                              "env.transforms=[StepCounter, FrameSkip]"}));
  const auto layer = ElementsAre(R"(Wrap that writes "features")");
  EXPECT_THAT(GeneralIn(dropout), ElementsAre(layer, layer));
  EXPECT_THAT(dropout.Stderr(),
              HasSubstr("on the general path: Wrap that writes \"features\" "
                        "(it is not one of Tandem's own layers)\n"));
  Training off(OneUpdate({"kernels=false", "env.id=Cue"}));
  EXPECT_THAT(GeneralIn(off),
              ElementsAre(ElementsAre("the policy", "the environment"),
                          ElementsAre("the loss")));
}

}  // namespace
}  // namespace tandem::test
