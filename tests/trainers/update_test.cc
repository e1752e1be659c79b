// The pieces that algorithms are made of.

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

#include <memory>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/history.h"
#include "tandem/envs/transforms/running_norm.h"
#include "tandem/envs/transforms/scaling.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/trainers/update_fixture.h"
#include "tandem/trainers/update/gradient_step.h"
#include "tandem/trainers/update/minibatches.h"
#include "tandem/trainers/update/policy_checks.h"
#include "tandem/trainers/update/replay_batches.h"
#include "tandem/trainers/update/value_norm.h"

namespace tandem::test {
namespace {

TEST(ValueNorm, IsGaeOnTheCriticsValuesInRealUnits) {
  Learning learning("actor_critic", Categorical(2), {}, {});
  const ModulePtr value = learning.inputs().model.value;
  ValueNorm norm(learning.inputs());
  double mean = 0;
  double deviation = 1;
  const ModulePtr real = Sequential(
      {value,
       Wrap([&](const at::Tensor& v) { return v.mul(deviation).add(mean); },
            {"state_value"}, {"state_value"})});
  std::vector<at::Tensor> targets;
  for (int i = 0; i < 3; ++i) {
    TensorDict actual = learning.NextRound().rollout;
    actual[{"next", "reward"}].mul_(100);
    const at::Tensor mask =
        at::arange(kSteps).lt(kSteps - i).expand({kEnvs, kSteps});
    if (i > 0) actual.Set({"collector", "mask"}, mask);
    // As in a run, the last step before any padding is done.
    actual[{"next", "done"}].select(1, kSteps - i - 1).fill_(true);
    TensorDict expected = actual.Clone();
    Gae(*real, expected, {.gamma = 0.9});
    norm.Gae(*value, actual, {.gamma = 0.9}, {});

    const auto steps = [&](const at::Tensor& column) {
      return column.squeeze(-1).masked_select(mask);
    };
    targets.push_back(steps(expected["value_target"]).to(at::kDouble));
    mean = at::cat(targets).mean().item<double>();
    deviation = at::cat(targets).std(/*unbiased=*/false).item<double>();
    EXPECT_TRUE(Near(steps(actual["value_target"]),
                     steps(expected["value_target"]).sub(mean).div(deviation),
                     1e-4));
    EXPECT_TRUE(Near(steps(actual["advantage"]),
                     steps(expected["advantage"]).div(deviation), 1e-4));
  }
}

TEST(Minibatches, GiveSeveralStepsTheSameBatchAndEachRowOnce) {
  Learning learning("actor_critic", Categorical(2), {}, {});
  const AlgorithmInputs& inputs = learning.inputs();
  Optimizer optimizer(inputs, inputs.model.value->Parameters());
  Minibatches minibatches(inputs, {}, {.count = 3});
  std::vector<at::Tensor> seen;
  GradientStep step(
      inputs, optimizer, minibatches,
      AutogradHead([&](const TensorDict& batch, ForwardPasses& passes,
                       const Context& context) {
        seen.push_back(batch["number"].clone());
        return TensorDict().Set(
            "loss", passes
                        .Run(*inputs.model.value, batch, {"state_value"},
                             context)["state_value"]
                        .mean());
      }));
  Rng rng(0);
  EXPECT_ERROR("only after Shuffle", step.Take(rng, 0));
  minibatches.Start(
      learning.NextRound().rollout.Set("number", Counting({kEnvs, kSteps})),
      {"number"});
  std::vector<at::Tensor> all;
  for (minibatches.Shuffle(rng); minibatches.Next(); seen.clear()) {
    all.push_back(minibatches.Get()["number"]);
    step.Take(rng, 0);
    step.Take(rng, 0);

    EXPECT_TRUE(Equal(seen.at(0), all.back()));
    EXPECT_TRUE(Equal(seen.at(1), all.back()));
  }
  EXPECT_TRUE(Equal(at::cat(all).msort(), Counting({kFrames})));
  EXPECT_EQ(optimizer.TakeMetrics().at("gradient_steps"), 6);
}

// As after a resume on another number of learners, the buffer starts within an
// unroll. It wraps within one, too.
TEST(ReplayBatches, NeverJoinsTheStepsOfTwoUnrollsIntoOneSequence) {
  Learning learning("recurrent_q_network", Categorical(2), {},
                    {{"sequence_length", "4"},
                     {"burn_in", "6"},
                     {"replay.capacity", "101"},
                     {"replay.warmup_frames", "0"}});
  const AlgorithmInputs& inputs = learning.inputs();
  const auto numbered = [&] {
    Round round = learning.NextRound();
    const at::Tensor unrolls = Counting({kEnvs, 1}).add(round.frames).mul(100);
    round.rollout[{"next", "reward"}].copy_(
        unrolls.add(Counting({kSteps})).unsqueeze(-1));
    return round;
  };
  Rng rng(0);
  ReplayBatches earlier(inputs, inputs.config, {.sequences = true});
  ReplayBatches experience(inputs, inputs.config, {.sequences = true});
  earlier.Start(numbered(), rng);
  experience.replay()->Extend(earlier.replay()->Rows(5, 26));
  for (int i = 0; i < 3; ++i) {
    const Round round = numbered();
    experience.Start(round, rng);
    ASSERT_TRUE(experience.Next());
    const TensorDict batch = experience.Get();
    const at::Tensor numbers = batch[{"next", "reward"}].squeeze(-1);
    const at::Tensor mask = batch[{"collector", "mask"}];
    const at::Tensor first = numbers.narrow(1, 6, 1);
    const at::Tensor follows = numbers.sub(first).eq(at::arange(-6, 4));
    EXPECT_TRUE(Equal(mask.slice(1, 6), follows.slice(1, 6)));
    EXPECT_TRUE(Equal(mask.slice(1, 0, 6),
                      follows.select(1, 0).unsqueeze(1).expand({-1, 6})));
    // A return ends where the steps do.
    const at::Tensor ends = mask.slice(1, 6, -1).gt(mask.slice(1, 7));
    EXPECT_TRUE(batch.Get({"next", "done"})
                    .squeeze(-1)
                    .slice(1, 6, -1)
                    .masked_select(ends)
                    .all()
                    .item<bool>());
    EXPECT_TRUE(i > 0 || ends.any().item<bool>());
    // Every new step is learned from.
    const at::Tensor learned =
        numbers.slice(1, 6).masked_select(mask.slice(1, 6));
    EXPECT_TRUE(round.rollout.Get({"next", "reward"})
                    .eq(learned)
                    .any(-1)
                    .all()
                    .item<bool>());
  }
}

// Stores a round that was collected without statistics, and returns it with a
// batch from after they have been learned.
std::pair<TensorDict, TensorDict> ReplayedLater(
    Learning& learning, const std::vector<TransformPtr>& transforms) {
  AlgorithmInputs& inputs = learning.inputs();
  inputs.transforms = Compose(transforms);
  const auto env =
      Transformed(MakeEnv("Pendulum-v1", {.batch = kEnvs}), inputs.transforms);
  inputs.specs = env->specs();
  inputs.model =
      MakeModel("soft_actor_critic", inputs.specs, {{"hidden", "4"}}, Rng(0));
  ReplayBatches experience(inputs, inputs.config);
  const TensorDict rollout =
      Rollout(env, inputs.model.policy, {.steps = kSteps});
  Rng rng(0);
  experience.Start({rollout, 0, 2000}, rng);
  inputs.transforms->Learn(rollout, SingleLearner);
  EXPECT_TRUE(experience.Next());
  const TensorDict batch = experience.Get();
  return {Flatten(rollout).Apply(
              [&](const at::Tensor& leaf) {
                return leaf.index_select(0, batch["index"]);
              },
              batch.batch_size()),
          batch};
}

Learning WithConfig(Args config) {
  config.Set({.name = "replay.capacity", .items = {"100"}});
  return {"q_network", Categorical(2), {}, config};
}

TEST(ReplayBatches, NormalisesStoredStepsByThePresentStatistics) {
  const TransformPtr observations = RunningObservationNorm(1.5);
  const TransformPtr returns = RunningReturnNorm(0.9, 100);
  Learning learning = WithConfig({});
  const auto [stored, batch] =
      ReplayedLater(learning, {observations, returns, StepCounter()});
  const TensorDict moments =
      observations->Statistics().GetNested("observation");
  for (const auto& [key, raw] : std::vector<std::pair<Key, Key>>{
           {"observation", {"raw", "observation"}},
           {{"next", "observation"}, {"next", "raw", "observation"}}}) {
    EXPECT_TRUE(Near(batch[key].to(at::kDouble),
                     stored[raw]
                         .sub(moments["mean"])
                         .div(moments["variance"].sqrt())
                         .clamp(-1.5, 1.5),
                     1e-5));
  }
  const Key reward = {"next", "reward"};
  EXPECT_TRUE(Near(batch[reward],
                   stored[reward].div(
                       returns->Statistics()["variance"].sqrt().to(at::kFloat)),
                   1e-5));
  EXPECT_THAT(learning.inputs().notes->stale_normalisers, testing::IsEmpty());
}

TEST(ReplayBatches, KeepsStepsAsTheyWereIfAskedOrIfALaterTransformChangesThem) {
  for (const Args& config :
       {Args{{"replay.renormalize", "false"}}, Args{{"algorithm", "sac"}}}) {
    Learning learning = WithConfig(config);
    const auto [stored, batch] =
        ReplayedLater(learning, {RunningObservationNorm()});
    EXPECT_TRUE(Equal(batch["observation"], stored["observation"]));
  }
  for (const TransformPtr& later :
       {CatFrames(2), ObservationNorm(Floats({0}), Floats({-1})),
        ObservationNorm(Floats({0}), Floats({1}),
                        {.in_keys = {"observation"}, .out_keys = {"copy"}}),
        std::make_shared<Transform>()}) {
    Learning learning = WithConfig({});
    const auto [stored, batch] =
        ReplayedLater(learning, {RunningObservationNorm(), later});
    EXPECT_TRUE(Equal(batch["observation"], stored["observation"]));
    EXPECT_THAT(learning.inputs().notes->stale_normalisers,
                testing::ElementsAre(
                    testing::HasSubstr("put the running normaliser last")));
  }
}

TEST(RegisterAlgorithm, GivesAProgramTheIdOfABuiltInOne) {
  EXPECT_EQ(internal::FindAlgorithm("td3").model, "deterministic_actor_critic");
  RegisterAlgorithm("td3", nullptr, "mine");
  EXPECT_EQ(internal::FindAlgorithm("td3").model, "mine");
  RegisterAlgorithm("td3", nullptr);
  EXPECT_ERROR("more than once", internal::FindAlgorithm("td3"));
}

TEST(UnsharedParameters, LeaveOutASharedTrunk) {
  Learning learning("actor_critic", Categorical(2), {{"trunk_hidden", "4"}},
                    {});
  const Model& model = learning.inputs().model;
  EXPECT_EQ(KeysIn(UnsharedParameters(*model.policy, *model.value)),
            KeysIn(model.policy->Parameters().Select({"head"})));
  EXPECT_TRUE(model.policy->Parameters().Contains("trunk"));
}

}  // namespace
}  // namespace tandem::test
