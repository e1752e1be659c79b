#include "tandem/envs/transforms/running_norm.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/stepping.h"
#include "tandem/envs/transforms/structure.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/envs/transform_helpers.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/operator_count.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Equal;
using test::Gadget;
using test::Near;
using test::Play;
using test::Then;

TEST(RunningNorm, ChangesOnlyWhenItLearns) {
  const TransformPtr both =
      Then(RunningObservationNorm(), RunningReturnNorm(0.5));
  const auto env = Transformed(Gadget(), both);
  const TensorDict first = Rollout(env, nullptr, {.steps = 9});
  EXPECT_TRUE(Equal(Rollout(env, nullptr, {.steps = 9}), first));
  const Tensor reward = first["action"].sum(-1)[0];
  EXPECT_TRUE(
      Near(first[{"next", "raw", "return"}][0].flatten().slice(0, 0, 3),
           at::stack({reward[0], reward[0].div(2).add(reward[1]), reward[2]}),
           1e-5));

  const TensorDict second = Rollout(env, nullptr, {.steps = 4, .seed = 1});
  both->Learn(first, SingleLearner);
  both->Learn(second, SingleLearner);
  const auto seen = [&](const Key& key) {
    return at::cat({first[key], second[key]}, 1).flatten(0, 1);
  };
  const TensorDict after = Rollout(env, nullptr, {.steps = 9});
  const Tensor raw = seen({"raw", "observation"});
  EXPECT_TRUE(Near(
      after["observation"],
      after[{"raw", "observation"}].sub(raw.mean(0)).div(raw.std(0, false)),
      1e-5));
  EXPECT_TRUE(Near(after[{"next", "reward"}],
                   first[{"next", "reward"}].div(
                       seen({"next", "raw", "return"}).std(0, false)),
                   1e-5));
}

TEST(RunningNorm, SurvivesLaterTransformsAndReachesNextInARollout) {
  const TransformPtr norm = RunningObservationNorm();
  const TransformPtr all = Compose(
      {norm, RunningReturnNorm(), ActionMask("action_mask", "choice"),
       SelectKeys({"observation", "precise", "action_mask"}), CatTensors()});
  const TensorDict data = Play(Transformed(Gadget(), all));
  EXPECT_EQ(data["observation"].size(-1), 3);
  all->Learn(data, SingleLearner);
  const TensorDict normal = norm->Forward(Play(Gadget()), {});
  EXPECT_TRUE(Equal(normal[{"next", "observation"}].select(1, 0),
                    normal["observation"].select(1, 1)));
  EXPECT_FALSE(Equal(normal["observation"], normal[{"raw", "observation"}]));
}

TEST(RunningNorm, GivesTheSameBitsWithinACollectorsBuffers) {
  const auto collect = [](const char* id, int64_t workers, bool in_place) {
    Args list;
    list.Set({.name = "0.id", .items = {"RunningObservationNorm"}});
    list.Set({.name = "0.clip", .items = {"1.5"}});
    list.Set({.name = "1.id", .items = {"RunningReturnNorm"}});
    const TransformPtr norms = MakeTransforms(list);
    Args limit;
    limit.Set({.name = "max_episode_steps", .items = {"11"}});
    const EnvOptions options = {.batch = 6, .args = limit};
    // A transform that knows nothing of buffers keeps the others out of them.
    const auto env = Transformed(
        workers == 0 ? MakeEnv(id, options)
                     : ParallelEnv(workers, id, options, WorkerKind::kSerial),
        Then(norms, in_place ? Compose({}) : std::make_shared<Transform>()));
    Collector collector(*env, nullptr, {.steps = 15});
    TensorDict all;
    for (int round = 0; round < 3; ++round) {
      const TensorDict rollout = collector.Collect(Rng(round)).Clone();
      norms->Learn(rollout, SingleLearner);
      const TensorDict snapshot = collector.Save().value_or(TensorDict());
      all.Set(std::to_string(round), rollout)
          .Set("snapshot" + std::to_string(round), snapshot);
      if (round == 1) collector.Load(snapshot);
    }
    return all;
  };
  for (const char* id : {"CartPole-v1", "Pendulum-v1"}) {
    for (const int64_t workers : {0, 2}) {
      EXPECT_TRUE(
          Equal(collect(id, workers, true), collect(id, workers, false)))
          << id << " " << workers;
    }
  }
}

TEST(RunningNorm, LeavesASteadyStepWithoutAnyOperator) {
  const auto env = Transformed(Transformed(MakeEnv("CartPole-v1", {.batch = 8}),
                                           RunningObservationNorm()),
                               RunningReturnNorm());
  const ModulePtr policy =
      Sequential({Wrap(Mlp(4, {16}, 2), {"observation"}, {"logits"}),
                  SampleCategorical("logits", "action")});
  const test::OperatorCount operators;
  std::vector<int64_t> counts;
  Collector collector(*env, policy, {.steps = 40, .before_step = [&] {
                                       counts.push_back(operators.count());
                                     }});
  EXPECT_TRUE((collector.Collect(Rng(0))[{"next", "done"}].any().item<bool>()));
  EXPECT_GT(counts.front(), 0);
  EXPECT_EQ(counts.back(), counts[1]);
}

TEST(RunningNorm, RefusesTheSnapshotOfAnotherBatch) {
  const TransformPtr norm = RunningReturnNorm();
  const auto env = Transformed(Gadget(), norm);
  EXPECT_ERROR("does not fit the running return",
               norm->Load(TensorDict().Set("return", at::zeros({2, 1}))));
}

TEST(RunningNorm, WithoutAnObservationOfThatNameTakesAllFloats) {
  const Composite dict = {{{"arm", "angles"}, Unbounded({2})},
                          {"goal", Bounded(0, 9, {1}, at::kDouble)},
                          {"room", Categorical(3)},
                          {"legal", Bounded(0, 1, {2})},
                          {"episode_reward", Unbounded({1})}};
  const TransformPtr norm = RunningObservationNorm();
  norm->TransformSpecs(Batched({.observation = dict,
                                .action = Categorical(2),
                                .action_masks = {{"action", "legal"}}},
                               1));
  EXPECT_EQ(norm->Statistics().Keys(),
            (std::vector<std::string>{"arm", "goal"}));
  EXPECT_ERROR("no float observation",
               RunningObservationNorm()->TransformSpecs(
                   Batched({.observation = Composite{{"room", Categorical(3)}},
                            .action = Categorical(2)},
                           1)));
}

}  // namespace
}  // namespace tandem
