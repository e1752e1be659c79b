#include "tandem/envs/collector.h"

#include <ATen/ops/rand.h>
#include <ATen/ops/zeros_like.h>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/envs/small_policies.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Constant;
using test::Equal;
using test::Floats;
using test::Near;

ModulePtr PolicyFor(const Env& env) {
  return MakeModel("actor_critic", env.specs(), {{"hidden", "9"}}, Rng(0))
      .policy;
}

TEST(Collector, KeepsTheTrueSuccessorAndThenShowsTheReset) {
  const auto env = MakeEnv("Counter", {.batch = 2});
  const TensorDict data = Rollout(env, Constant(2), {.steps = 5});
  EXPECT_THAT(data.batch_size(), testing::ElementsAre(2, 5));
  EXPECT_TRUE(Equal(data["observation"].flatten(),
                    Floats({0, 1, 0, 1, 0, 0, 1, 2, 0, 1})));
  EXPECT_TRUE(Equal(data[{"next", "observation"}].flatten(),
                    Floats({1, 2, 1, 2, 1, 1, 2, 3, 1, 2})));
  EXPECT_TRUE(Equal(data[{"next", "done"}].flatten(),
                    test::Bools({0, 1, 0, 1, 0, 0, 0, 1, 0, 0})));
  EXPECT_FALSE(data["done"].any().item<bool>());
}

TEST(Collector, GoesOnAcrossCallsInTheSameBuffers) {
  const auto env = MakeEnv("Counter", {.batch = 3});
  Collector collector(*env, nullptr, {.steps = 3});
  const TensorDict first = collector.Collect(Rng(0));
  const TensorDict second = collector.Collect(Rng(1));
  EXPECT_TRUE(
      Equal(second["observation"].select(1, 0).flatten(), Floats({1, 0, 3})));
  EXPECT_EQ(first["observation"].data_ptr(), second["observation"].data_ptr());
  collector.Restart();
  EXPECT_TRUE(
      Equal(collector.Collect(Rng(2))["observation"].select(1, 0).flatten(),
            Floats({0, 0, 0})));
}

TEST(Collector, ItsFastPathsAgreeWithForward) {
  for (const char* id : {"CartPole-v1", "Pendulum-v1", "Corridor", "Counter"}) {
    const auto env = MakeEnv(id, {.batch = 7});
    const ModulePtr policy = PolicyFor(*env);
    test::OnEveryPath([&] {
      const TensorDict data = Rollout(env, policy, {.steps = 40});
      TensorDict again = data.Select(policy->in_keys());
      EXPECT_TRUE(Near(
          data["action_log_prob"],
          policy->ActionDistribution(again, {})->LogProb(data["action"]), 1e-5))
          << id;
      EXPECT_TRUE(Near(data.Select(policy->out_keys()).Update(again),
                       data.Select(policy->out_keys())
                           .Update(data.Select(policy->in_keys())),
                       1e-6))
          << id;
      // Within an episode, each step starts where the last one ended.
      const at::Tensor running =
          data[{"next", "done"}].slice(1, 0, -1).squeeze(2).logical_not();
      EXPECT_TRUE(
          Equal(data["observation"].slice(1, 1).index({running}),
                data[{"next", "observation"}].slice(1, 0, -1).index({running})))
          << id;
    });
  }
}

TEST(Collector, UsesTheWeightsOfTheMoment) {
  const auto env = MakeEnv("Corridor", {.batch = 2});
  const ModulePtr policy = PolicyFor(*env);
  Collector collector(*env, policy, {.steps = 2});
  EXPECT_TRUE(collector.Collect(Rng(0))["logits"].any().item<bool>());
  LoadWeights(*policy, Weights(*policy).Apply([](const at::Tensor& leaf) {
    return at::zeros_like(leaf);
  }));
  EXPECT_FALSE(collector.Collect(Rng(1))["logits"].any().item<bool>());
}

TEST(Collector, ASnapshotContinuesIdenticallyElsewhere) {
  for (const char* id : {"CartPole-v1", "Pendulum-v1", "Counter"}) {
    const auto env = MakeEnv(id, {.batch = 5});
    const auto other_env = MakeEnv(id, {.batch = 5});
    Collector collector(*env, PolicyFor(*env), {.steps = 130});
    Collector other(*other_env, PolicyFor(*env), {.steps = 130});
    collector.Collect(Rng(0));
    const TensorDict snapshot = collector.Save().value_or(TensorDict());
    const TensorDict expected = collector.Collect(Rng(1));
    other.Load(snapshot);
    EXPECT_TRUE(Equal(other.Collect(Rng(1)), expected)) << id;
  }
}

TEST(Collector, TorchLayersDrawFromItsStreamToo) {
  const auto env = MakeEnv("Corridor", {.batch = 8});
  const ModulePtr policy = Sequential(
      {Wrap([](const at::Tensor& x) { return at::rand({x.size(0), 2}); },
            {"observation"}, {"logits"}),
       SampleCategorical("logits", "action")});
  const TensorDict first = Rollout(env, policy, {.steps = 4, .seed = 1});
  EXPECT_TRUE(Equal(Rollout(env, policy, {.steps = 4, .seed = 1}), first));
  EXPECT_FALSE(Equal(Rollout(env, policy, {.steps = 4, .seed = 2})["logits"],
                     first["logits"]));
}

TEST(Collector, ServesAPolicyThatOverwritesAKey) {
  const auto env = MakeEnv("Corridor", {.batch = 3});
  const ModulePtr policy = Sequential(
      {Wrap(Mlp(1, {}, 5), {"observation"}, {"x"}),
       Wrap(Mlp(5, {}, 2), {"x"}, {"x"}), SampleCategorical("x", "action")});
  const TensorDict data = Rollout(env, policy, {.steps = 4});
  EXPECT_TRUE(Near(data["x"],
                   policy->Forward(data.Select({"observation"}))["x"], 1e-6));
}

TEST(Collector, GivesTheSameDataOnAnyDevice) {
  const auto env = MakeEnv("Counter", {.batch = 3});
  const ModulePtr policy = PolicyFor(*env);
  const TensorDict expected = Rollout(env, policy, {.steps = 6});
  policy->To(test::TestDevice(1));
  const TensorDict data =
      Rollout(MakeEnv("Counter", {.batch = 3, .device = test::TestDevice(1)}),
              policy, {.steps = 6});
  EXPECT_EQ(data.device(), test::TestDevice(1));
  EXPECT_TRUE(Near(data, expected, 1e-6));
}

TEST(Collector, RefusesAPolicyThatDoesNotFit) {
  const auto env = MakeEnv("Corridor", {.batch = 2});
  const auto same = [](const at::Tensor& x) { return x; };
  EXPECT_ERROR(R"(does not write "action")",
               Rollout(env, Wrap(same, {"observation"}, {"move"}), {}));
  EXPECT_ERROR(R"("action" is float32 [2, 1], not int64 [2])",
               Rollout(env, Wrap(same, {"observation"}, {"action"}), {}));
  EXPECT_ERROR("at least one step", Rollout(env, nullptr, {.steps = 0}));
}

}  // namespace
}  // namespace tandem
