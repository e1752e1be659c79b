#include "tandem/envs/plain_env.h"

#include <cstdint>
#include <set>
#include <span>

#include "gtest/gtest.h"
#include "tandem/envs/collector.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/mock_envs.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Bools;
using test::Corridor;
using test::Equal;
using test::Floats;
using test::Longs;

// Observes its last action, and truncates by itself at the second step.
struct Echo {
  struct State {
    float action;
    int32_t steps;
  };

  static constexpr int64_t kMaxEpisodeSteps = 3;
  static constexpr int64_t kStateVersion = 2;

  static EnvSpecs Specs() {
    return {.observation = Unbounded({1}), .action = Bounded(-1, 1, {1})};
  }
  static State Reset(Rng& /*rng*/) { return {}; }
  static Outcome Step(State& state, std::span<const float> action,
                      Rng& /*rng*/) {
    state.action = action[0];
    return {.truncated = ++state.steps == 2};
  }
  static void Observe(const State& state, std::span<float> out) {
    out[0] = state.action;
  }
};

TEST(PlainEnv, ClipsContinuousActions) {
  PlainEnv<Echo> env({}, 3);
  const TensorDict step =
      env.Step(env.Reset().Set("action", Floats({-5, 0.5, 5}).view({3, 1})));
  EXPECT_TRUE(
      Equal(step[{"next", "observation"}].flatten(), Floats({-1, 0.5, 1})));
  EXPECT_TRUE(Equal(step["action"].flatten(), Floats({-5, 0.5, 5})));
}

TEST(PlainEnv, ATimeLimitAddsToTheOwnTruncation) {
  const auto truncations = [](const Args& args) {
    PlainEnv<Echo> env(args, 1);
    return Rollout(env, nullptr, {.steps = 4})[{"next", "truncated"}].flatten();
  };
  EXPECT_TRUE(Equal(truncations({}), Bools({0, 1, 0, 1})));
  EXPECT_TRUE(
      Equal(truncations({{"max_episode_steps", "1"}}), Bools({1, 1, 1, 1})));
}

TEST(PlainEnv, AnEpisodeCanBothTerminateAndBeTruncated) {
  PlainEnv<Corridor> env({{"length", "2"}, {"max_episode_steps", "2"}}, 1);
  const TensorDict first = env.Step(env.Reset().Set("action", Longs({1})));
  const TensorDict second = env.Step(first.Select({"observation", "action"}));
  for (const char* flag : {"done", "terminated", "truncated"})
    EXPECT_TRUE((second[{"next", flag}].item<bool>())) << flag;
}

TEST(PlainEnv, APartialResetLeavesTheOtherRowsAlone) {
  PlainEnv<Corridor> env({{"length", "100"}}, 3);
  const TensorDict before = env.Reset();
  TensorDict after = env.Reset(Bools({0, 1, 0}), before);
  EXPECT_TRUE(Equal(after["observation"].eq(before["observation"]).flatten(),
                    Bools({1, 0, 1})));
  EXPECT_TRUE(Equal(
      env.Step(after.Set("action", Longs({1, 1, 1})))[{"next", "observation"}],
      after["observation"].add(1)));
}

TEST(PlainEnv, RowsAndSeedsShareNoStream) {
  PlainEnv<Corridor> env({}, 32);
  std::set<float> starts;
  for (const uint64_t seed : {0, 1}) {
    const at::Tensor observation =
        Rollout(env, nullptr, {.seed = seed})["observation"];
    starts.insert(observation.data_ptr<float>(),
                  observation.data_ptr<float>() + 32);
  }
  EXPECT_EQ(starts.size(), 64);
}

TEST(PlainEnv, RefusesASnapshotOfAnotherLayout) {
  PlainEnv<Echo> env({}, 2);
  EnvSnapshot snapshot = PlainEnv<Echo>({}, 3).Save().value_or(EnvSnapshot());
  EXPECT_ERROR("the batch size is [3], not [2]", env.Load(snapshot));
  snapshot.version = 1;
  EXPECT_ERROR("state version 1, but the environment has 2",
               env.Load(snapshot));
}

TEST(PlainEnv, MisuseIsAnError) {
  PlainEnv<Corridor> env({}, 2);
  EXPECT_ERROR("stepped before it was reset",
               env.Step(env.specs().action.Zero()));
  EXPECT_ERROR(R"("action" is 2 in row 1)",
               env.Step(env.Reset().Set("action", Longs({0, 2}))));
  EXPECT_ERROR("runs on the CPU",
               PlainEnv<Corridor>({}, 2, test::TestDevice(0)));
}

}  // namespace
}  // namespace tandem
