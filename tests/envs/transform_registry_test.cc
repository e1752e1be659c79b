#include "tandem/envs/transforms/transform_registry.h"

#include "gtest/gtest.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/structure.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/tests/envs/transform_helpers.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Counted;
using test::Equal;
using test::Then;

TEST(MakeTransforms, BuildsAListAndNamesWhatIsWrong) {
  const TensorDict data = Counted(MakeTransforms({{"0.id", "RewardScaling"},
                                                  {"0.scale", "3"},
                                                  {"1.id", "RenameKeys"},
                                                  {"1.in_keys", "sensor/noise"},
                                                  {"1.out_keys", "noise"}}));
  EXPECT_TRUE(
      Equal(data[{"next", "reward"}], data[{"next", "env_reward"}].mul(3)));
  EXPECT_TRUE(data.Contains("noise"));
  EXPECT_ERROR(R"(did you mean "StepCounter"?)",
               MakeTransforms({{"0.id", "StepCount"}}));
  EXPECT_ERROR(R"(did you mean "0.max_steps"?)",
               MakeTransforms({{"0.id", "StepCounter"}, {"0.max_step", "3"}}));
  EXPECT_ERROR(
      R"(unknown key "2.id")",
      MakeTransforms({{"0.id", "StepCounter"}, {"2.id", "RewardSum"}}));
  EXPECT_THROW(Counted(MakeTransforms({{"0.id", "GrayScale"}})), ArgError);
}

TEST(MakeTransforms, ALaterOneMayTakeTheRewardsCopyAway) {
  Args list;
  list.Set({.name = "0.id", .items = {"RunningReturnNorm"}});
  const TransformPtr all =
      Then(MakeTransforms(list),
           RenameKeys({.in_keys = {"env_reward"}, .out_keys = {"points"}}));
  EXPECT_TRUE(Rollout(Transformed(MakeEnv("CartPole-v1", {.batch = 2}), all),
                      nullptr, {.steps = 2})
                  .Contains({"next", "points"}));
}

}  // namespace
}  // namespace tandem
