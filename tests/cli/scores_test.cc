// The quick rows of the table in docs/algorithms.md, on one seed.

#include "gtest/gtest.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

double Score(const char* config, int64_t most_frames,
             const Words& changes = {}) {
  const nlohmann::json summary = Training(changes, config).Summary();
  EXPECT_LE(summary.at("frames"), most_frames);
  return summary.at("eval_return_mean");
}

TEST(Scores, CartPolePpo) { EXPECT_GE(Score("cartpole_ppo", 100'000), 495); }
TEST(Scores, CartPoleImpala) {
  EXPECT_GE(Score("cartpole_impala", 1'000'000), 475);
}
TEST(Scores, CartPoleDqn) { EXPECT_GE(Score("cartpole_dqn", 100'000), 475); }
TEST(Scores, AcrobotPpo) { EXPECT_GE(Score("acrobot_ppo", 500'000), -90); }
TEST(Scores, PendulumPpo) { EXPECT_GE(Score("pendulum_ppo", 300'000), -200); }
TEST(Scores, PendulumSac) { EXPECT_GE(Score("pendulum_sac", 20'000), -170); }

TEST(Scores, PendulumTd3) { EXPECT_GE(Score("pendulum_td3", 20'000), -170); }
TEST(Scores, CartPolePqn) { EXPECT_GE(Score("cartpole_pqn", 500'000), 475); }
TEST(Scores, CartPoleWithoutVelocitiesR2d2) {
  EXPECT_GE(Score("cartpole_novelocity_dqn", 500'000), 450);
}

TEST(Scores, CartPoleWithoutVelocitiesNeedsMemory) {
  EXPECT_GE(Score("cartpole_novelocity_gru", 1'000'000), 450);
  EXPECT_LT(
      Score("cartpole_novelocity_gru", 1'000'000, {"model.recurrent=none"}),
      150);
}

}  // namespace
}  // namespace tandem::test
