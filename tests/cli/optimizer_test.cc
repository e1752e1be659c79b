#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

Words Steady(const Words& more) {
  return Brief(Joined({"actors.count=0", "ppo.epochs=2", "ppo.minibatches=2",
                       "optimizer.lr_decay=none"},
                      more));
}

TensorDict WeightsAfter(const Words& more) {
  Training run(Steady(more));
  run.Summary();
  return Load(run.out() / "weights").value();
}

// Without clipping, one update moves the policy and the critic independently.
TEST(ParameterGroups, EachTrainsAsIfItsSettingsWereTheRunsOwn) {
  const Words once = {"total_frames=256", "optimizer.max_grad_norm=inf"};
  const TensorDict grouped = WeightsAfter(Joined(
      once,
      {"optimizer.lr=0.001", "optimizer.weight_decay=3",
       "optimizer.groups=[{parameters: value, lr: 0.004, weight_decay: 0}]"}));
  const TensorDict slow = WeightsAfter(
      Joined(once, {"optimizer.lr=0.001", "optimizer.weight_decay=3"}));
  const TensorDict fast = WeightsAfter(Joined(once, {"optimizer.lr=0.004"}));
  const TensorDict undecayed =
      WeightsAfter(Joined(once, {"optimizer.lr=0.001"}));
  EXPECT_TRUE(AllEqual(grouped.GetNested("policy"), slow.GetNested("policy")));
  EXPECT_TRUE(AllEqual(grouped.GetNested("value"), fast.GetNested("value")));
  EXPECT_FALSE(AllEqual(slow.GetNested("value"), fast.GetNested("value")));
  EXPECT_FALSE(
      AllEqual(slow.GetNested("policy"), undecayed.GetNested("policy")));
}

TEST(ParameterGroups, SacsTemperatureDecaysOnlyInAGroup) {
  const auto alpha = [](const char* groups) {
    Training run(
        {"total_frames=64", "actors.count=0", "model.hidden=[9]",
         "eval.episodes=1", "log.every_updates=1", "replay.warmup_frames=16",
         "replay.batch_size=8", "sac.alpha=10", "optimizer.lr=0.001",
         "optimizer.weight_decay=100", groups},
        "pendulum_sac");
    run.Summary();
    return run.Metrics().back().at("alpha").get<double>();
  };
  EXPECT_GT(alpha("optimizer.groups=[]"), 9);
  EXPECT_LT(alpha("optimizer.groups=[{parameters: log_alpha}]"), 5);
}

TEST(TargetKl, TheRateFollowsEachUpdatesKlWithinItsBounds) {
  for (const auto& [words, target, last] :
       std::vector<std::tuple<Words, double, double>>{
           {{"ppo.target_kl=100", "optimizer.lr=0.001"}, 100, 0.01},
           {{"ppo.target_kl=1e-30", "optimizer.lr=0.003"},
            1e-30,
            0.003 / std::pow(1.5, 7)}}) {
    Training run(Steady(words));
    run.Summary();
    const std::vector<nlohmann::json> lines = run.Metrics();
    ASSERT_EQ(lines.size(), 8);
    for (size_t i = 1; i < lines.size(); ++i) {
      const double before = lines[i - 1].at("lr");
      const double kl = lines[i - 1].at("kl_approx");
      EXPECT_FLOAT_EQ(
          lines[i].at("lr").get<float>(),
          static_cast<float>(kl > target ? before / 1.5
                                         : std::min(before * 1.5, 0.01)));
    }
    EXPECT_FLOAT_EQ(lines.back().at("lr").get<float>(),
                    static_cast<float>(last));
  }
}

TEST(Optimizer, DecaysItsRateToTheEndThatIsGiven) {
  Training run(Steady({"optimizer={lr: 0.003, lr_decay: linear, lr_end: 0.001}",
                       "decay_frames=512"}));
  run.Summary();
  EXPECT_NEAR(run.Metrics().at(1).at("lr"), 0.002, 1e-9);
  EXPECT_NEAR(run.Metrics().back().at("lr"), 0.001, 1e-9);
}

TEST(Optimizer, RefusesWhatWouldNotDoAsItSays) {
  for (const auto& [words, message] :
       std::vector<std::pair<Words, const char*>>{
           {{"optimizer.groups=[{parameters: valeu}]"},
            R"(did you mean "value")"},
           {{"optimizer.groups=[{lr: 0.1}]"}, "must name a part of the model"},
           {{"optimizer.groups=value"}, "must be a list of groups such as"},
           {{"optimizer.groups=[{parameters: policy}, {parameters: "
             "policy/head}]"},
            "put this group before them"},
           {{"optimizer.lr=0", "optimizer.groups=[{parameters: value, lr: 1}]"},
            "use freeze"},
           {{"ppo.target_kl=0.01", "optimizer.lr_decay=linear"},
            "would undo the decay"},
           {{"ppo.target_kl=0.01", "freeze=policy"}, "not wholly frozen"},
           {{"optimizer.lr_end=0.001"}, "needs lr_decay"},
           {{"ppo.target_kl=0.01", "ppo.epochs=1", "ppo.minibatches=1"},
            "needs several epochs or minibatches"}}) {
    ExpectFailure(Training(Steady(words)), 2, message);
  }
}

}  // namespace
}  // namespace tandem::test
