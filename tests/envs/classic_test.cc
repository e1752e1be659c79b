// The expected states are Gymnasium 1.2.3's, from the same starts and actions.

#include <ATen/ops/zeros.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "gtest/gtest.h"
#include "tandem/envs/classic/cartpole.h"
#include "tandem/envs/classic/pendulum.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using internal::CartPole;
using internal::Pendulum;
using test::Floats;
using test::Near;

template <typename Simulator>
at::Tensor Observed(const typename Simulator::State& state, int64_t size) {
  at::Tensor observation = at::zeros({size});
  Simulator::Observe(
      state, {observation.data_ptr<float>(), static_cast<size_t>(size)});
  return observation;
}

TEST(CartPole, FollowsGymnasiumUntilThePoleFalls) {
  Rng rng(0);
  CartPole::State state = {0.01, -0.02, 0.03, 0.04};
  for (int t = 0; t < 20; ++t) {
    const Outcome outcome = CartPole::Step(state, t % 3 == 0 ? 0 : 1, rng);
    EXPECT_EQ(outcome.reward, 1);
    EXPECT_EQ(outcome.terminated, t == 19) << t;
    if (t != 9) continue;
    EXPECT_TRUE(Near(
        Observed<CartPole>(state, 4),
        Floats({0.040693838, 0.36606681, -0.0052571231, -0.45324194}), 1e-7));
  }
  EXPECT_TRUE(Near(Observed<CartPole>(state, 4),
                   Floats({0.19639011, 1.1565348, -0.23194847, -1.8871342}),
                   2e-7));
}

TEST(CartPole, EndsWhereTheTrackDoes) {
  Rng rng(0);
  CartPole::State state = {2.39, 0.6, 0, 0};
  EXPECT_TRUE(CartPole::Step(state, 0, rng).terminated);
  EXPECT_TRUE(Near(Observed<CartPole>(state, 4),
                   Floats({2.402, 0.40487805, 0, 0.29268292}), 3e-7));
}

TEST(CartPole, ABalancedPoleIsTruncatedAfter500Steps) {
  const ModulePtr balance = Wrap(
      [](const at::Tensor& observation) {
        return observation.matmul(Floats({0.1, 0.5, 10, 2}))
            .gt(0)
            .to(at::kLong);
      },
      {"observation"}, {"action"});
  const TensorDict next =
      Rollout(MakeEnv("CartPole-v1", {.batch = 3}), balance, {.steps = 1000})
          .GetNested("next");
  EXPECT_FALSE(next["terminated"].any().item<bool>());
  EXPECT_TRUE(test::Equal(next["truncated"].nonzero().select(1, 1),
                          test::Longs({499, 999, 499, 999, 499, 999})));
}

TEST(Pendulum, FollowsGymnasiumAtTwoGravities) {
  const auto expect = [](const Args& args, const at::Tensor& end,
                         double total_reward) {
    const Pendulum pendulum(args);
    Rng rng(0);
    Pendulum::State state = {3.0, 0.5};
    double sum = 0;
    for (int t = 0; t < 100; ++t) {
      const float torque = state.angular_velocity > 0 ? 2.0F : -1.5F;
      sum += pendulum.Step(state, {&torque, 1}, rng).reward;
    }
    EXPECT_TRUE(Near(Observed<Pendulum>(state, 3), end, 1e-6));
    EXPECT_NEAR(sum, total_reward, 1e-4);
  };
  expect({}, Floats({-0.63045675, -0.77622437, 7.9461389}), -751.624078);
  expect({{"g", "9.81"}}, Floats({-0.70752317, -0.70669013, 8}), -751.813413);
}

TEST(Pendulum, IsTruncatedAfter200StepsAndNeverTerminates) {
  const TensorDict next =
      Rollout(MakeEnv("Pendulum-v1"), nullptr, {.steps = 400})
          .GetNested("next");
  EXPECT_FALSE(next["terminated"].any().item<bool>());
  EXPECT_TRUE(test::Equal(next["truncated"].nonzero().select(1, 1),
                          test::Longs({199, 399})));
}

TEST(Classic, StartsCoverGymnasiumsRanges) {
  const auto expect = [](const char* id, const at::Tensor& extent) {
    const at::Tensor starts =
        Rollout(MakeEnv(id, {.batch = 4000}), nullptr, {})["observation"]
            .squeeze(1);
    EXPECT_TRUE(Near(starts.amax(0), extent, 0, 0.01)) << id;
    EXPECT_TRUE(Near(starts.amin(0), extent.neg(), 0, 0.01)) << id;
  };
  expect("CartPole-v1", Floats({0.05, 0.05, 0.05, 0.05}));
  expect("Pendulum-v1", Floats({1, 1, 1}));
}

TEST(Classic, DataFitsTheSpecsAndASnapshotContinuesIt) {
  for (const char* id : {"CartPole-v1", "Pendulum-v1"}) {
    SCOPED_TRACE(id);
    const std::unique_ptr<Env> env = MakeEnv(id, {.batch = 5});
    Collector collector(*env, nullptr, {.steps = 150});
    const at::Tensor seen = collector.Collect(Rng(0))[{"next", "observation"}];
    EXPECT_TRUE(
        env->specs().observation["observation"].Contains(seen.transpose(0, 1)));

    const std::unique_ptr<Env> fresh = MakeEnv(id, {.batch = 5});
    Collector restored(*fresh, nullptr, {.steps = 150});
    restored.Load(collector.Save().value_or(TensorDict()));
    EXPECT_TRUE(
        test::Equal(restored.Collect(Rng(1)), collector.Collect(Rng(1))));
  }
}

}  // namespace
}  // namespace tandem
