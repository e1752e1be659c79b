// What the algorithms with a replay buffer share.

#include <algorithm>
#include <filesystem>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/files.h"
#include "tandem/tests/cli/algorithm_cases.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(OffPolicy, ServesARemoteActorAndAnotherNumberOfLearners) {
  const Case sac = CaseNamed("Sac");
  Training first(Quick(sac, {"total_frames=384", "actors.remote_only=true"}),
                 sac.config);
  EXPECT_EQ(Tandem({"actor", "--run-dir", first.out()}).Wait(), 0);
  EXPECT_EQ(first.Digest(),
            Training(Quick(sac, {"total_frames=384"}), sac.config).Digest());

  Training second(Quick(sac, {"total_frames=512", "learners.count=2"}),
                  sac.config, {.folder = first.folder()});
  second.Summary();
  // Half of the 384 rows that there were, and 64 new ones.
  for (const char* part : {"replay-0/rows-256", "replay-1/rows-256"}) {
    EXPECT_TRUE(fs::exists(second.out() / "checkpoints/000000000512" / part))
        << part;
  }
}

TEST(OffPolicy, DamagedRowsThatAllCheckpointsShareCostOnlyThoseRows) {
  const Case sac = CaseNamed("Sac");
  Training first(Quick(sac, {"total_frames=384", "checkpoint.every_frames=1"}),
                 sac.config);
  first.Summary();
  // Each part has 31 rows.
  WriteFile(
      first.out() / "checkpoints/000000000384/replay-0/rows-31/action.memmap",
      "oops");
  fs::remove(first.out() / "summary.json");
  EXPECT_EQ(Tandem({"eval", first.out()}).Wait(), 0);

  Training second(Quick(sac, {"total_frames=512"}), sac.config,
                  {.folder = first.folder()});
  second.Summary();
  EXPECT_EQ(second.Events("resumed").at(0).at("frames"), 384);
  EXPECT_THAT(second.Stderr(), HasSubstr("replay-0/rows-31"));
  EXPECT_TRUE(
      fs::exists(second.out() / "checkpoints/000000000512/replay-0/rows-481"));
  Training third(Quick(sac, {}), sac.config, {.folder = first.folder()});
  third.Summary();
  EXPECT_EQ(third.Events("resume_differs").size(), 1);
}

TEST(OffPolicy, SaysWhenANormaliserCannotReachReplayedSteps) {
  const auto warnings = [](const std::string& transforms) {
    Training run(Quick(CaseNamed("Sac"),
                       {"total_frames=256", "env.transforms=" + transforms}),
                 "pendulum_sac");
    run.Summary();
    return run.Events("stale_normalizer").size();
  };
  EXPECT_EQ(warnings("[RunningObservationNorm, CatFrames]"), 1);
  EXPECT_EQ(
      warnings(
          "[CatFrames, RunningObservationNorm, RunningReturnNorm, RewardSum]"),
      0);
}

TEST(OffPolicy, Td3MovesItsActorOnlyAtEachDelay) {
  const Case td3 = CaseNamed("Td3");
  const auto policy_after = [&](const Words& more) {
    Training run(Quick(td3, more), td3.config);
    run.Summary();
    return Load(run.out() / "weights")
        .value()[{"policy", "parameters", "head", "0", "weight"}];
  };
  // The run has 24 gradient steps.
  const at::Tensor first = policy_after({"optimizer.lr=0"});
  EXPECT_TRUE(first.equal(policy_after({"td3.policy_delay=25"})));
  EXPECT_FALSE(first.equal(policy_after({"td3.policy_delay=24"})));
}

TEST(OffPolicy, KeepsItsPaceAndItsSchedule) {
  Training run(Quick(CaseNamed("Dqn"), {"dqn.epsilon_end=0.1"}),
               "cartpole_dqn");
  run.Summary();
  double steps = 0;
  for (const nlohmann::json& line : run.Metrics()) {
    const double frames = line.at("frames");
    steps += line.at("gradient_steps").get<double>();
    EXPECT_EQ(steps, std::floor(0.03 * std::max(frames - 200, 0.0)));
    EXPECT_NEAR(line.at("epsilon").get<double>(),
                frames < 200 ? 1 : std::max(1 - frames / 1000, 0.1), 1e-6);
  }
  EXPECT_EQ(steps, 24);
}

}  // namespace
}  // namespace tandem::test
