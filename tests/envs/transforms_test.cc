#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/check_env.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/envs/transforms/history.h"
#include "tandem/envs/transforms/images.h"
#include "tandem/envs/transforms/running_norm.h"
#include "tandem/envs/transforms/scaling.h"
#include "tandem/envs/transforms/stepping.h"
#include "tandem/envs/transforms/structure.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/transform_module.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/operator_count.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Bools;
using test::Equal;
using test::Floats;
using test::KeysIn;
using test::Longs;
using test::Near;
using testing::ElementsAre;

std::unique_ptr<Env> Gadget(int64_t batch = 3) {
  return MakeEnv("Gadget", {.batch = batch});
}

TransformPtr Then(TransformPtr first, TransformPtr second) {
  return Compose({std::move(first), std::move(second)});
}

std::map<std::string, std::function<TransformPtr()>> All() {
  return {
      {"ActionClipping", [] { return ActionClipping(); }},
      {"ActionMask", [] { return ActionMask("action_mask", "choice"); }},
      {"ActionRescaling", [] { return ActionRescaling(); }},
      {"CatFrames", [] { return CatFrames(3); }},
      {"CatTensors",
       [] { return CatTensors({"observation", {"agents", "view"}}); }},
      {"DeviceCast",
       [] {
         return std::make_shared<DeviceCastTransform>(at::Device(at::kCPU, 1));
       }},
      {"DtypeCast", [] { return DtypeCast(at::kFloat, at::kDouble); }},
      {"ExcludeKeys", [] { return ExcludeKeys({"pixels", "agents"}); }},
      {"FrameSkip", [] { return FrameSkip(2); }},
      {"GrayScale", [] { return Then(ToTensorImage(), GrayScale()); }},
      {"ObservationNorm",
       [] { return ObservationNorm(Floats({1, 2}), Floats({-3, 4})); }},
      {"RenameKeys",
       [] {
         return RenameKeys(
             {{"observation"}, {{"seen", "vector"}}, {"torque"}, {"action"}});
       }},
      {"Resize", [] { return Then(ToTensorImage(), Resize(3, 2)); }},
      {"RewardClipping", [] { return RewardClipping(5, 6); }},
      {"RewardScaling", [] { return RewardScaling(-2, 1); }},
      {"RewardSum", [] { return RewardSum(); }},
      {"RunningObservationNorm", [] { return RunningObservationNorm(3); }},
      {"RunningReturnNorm", [] { return RunningReturnNorm(); }},
      {"SelectKeys", [] { return SelectKeys({"precise"}); }},
      {"StepCounter", [] { return StepCounter(9); }},
      {"ToTensorImage", [] { return ToTensorImage(); }}};
}

// For process workers.
TANDEM_INTERNAL_AT_STARTUP(
    RegisterEnv("TransformedGadget", [](const Args& args, int64_t batch,
                                        at::Device /*device*/) {
      return Transformed(Gadget(batch), All().at(args.Get("name", ""))());
    }));

// Acts by the specs alone, and so alike in all arrangements.
TensorDict Play(const std::unique_ptr<Env>& env) {
  return Rollout(env, nullptr, {.steps = 8});
}

class EachTransform : public testing::TestWithParam<std::string> {
 protected:
  static TransformPtr Make() { return All().at(GetParam())(); }
};

TEST_P(EachTransform, KeepsItsSpecsAndSnapshots) {
  const CheckEnvReport report = CheckEnvSpecs(
      [] { return Transformed(Gadget(), Make()); }, {.steps = 16});
  EXPECT_TRUE(report.has_snapshots);
  EXPECT_GT(report.episodes_ended, 0);
}

TEST_P(EachTransform, IsTheSameComposedAndInsideOrOutsideWorkers) {
  const TensorDict expected = Play(Transformed(Gadget(), Make()));
  EXPECT_TRUE(Equal(
      Play(Transformed(Gadget(), Compose({Compose({}), Make(),
                                          std::make_shared<Transform>()}))),
      expected));
  for (const WorkerKind kind :
       {WorkerKind::kSerial, WorkerKind::kThread, WorkerKind::kProcess}) {
    EXPECT_TRUE(Equal(
        Play(ParallelEnv(2, "TransformedGadget",
                         {.batch = 3, .args = {{"name", GetParam()}}}, kind)),
        expected));
    // Each frame after the first takes a stream that depends on where the
    // workers are.
    const TensorDict outside =
        Play(Transformed(ParallelEnv(2, "Gadget", {.batch = 3}, kind), Make()));
    const std::vector<Key> compared =
        GetParam() == "FrameSkip"
            ? std::vector<Key>{{"next", "reward"}, {"next", "done"}}
            : std::vector<Key>();
    EXPECT_TRUE(compared.empty() ? Equal(outside, expected)
                                 : Equal(outside.Select(compared),
                                         expected.Select(compared)));
  }
}

TEST_P(EachTransform, GivesAloneAndInAModelWhatAResetDoes) {
  const auto reset = [](const std::unique_ptr<Env>& env) {
    Rng rng(0);
    return env->Reset({.rng = &rng});
  };
  const TransformPtr transform = Make();
  transform->TransformSpecs(Gadget()->specs());
  const TensorDict alone = transform->Forward(reset(Gadget()), {});
  // Only an environment has a reward to add up, or knows which flags are the
  // agents'.
  const std::vector<Key> unlike = {"episode_reward",
                                   {"raw", "return"},
                                   {"agents", "done"},
                                   {"agents", "terminated"},
                                   {"agents", "truncated"}};
  const auto leaves = [&](const TensorDict& data) {
    return FlattenKeys(Exclude(data, unlike));
  };
  EXPECT_TRUE(
      Equal(leaves(alone), leaves(reset(Transformed(Gadget(), Make())))));
  EXPECT_TRUE(Equal(
      AsModule(transform, {"observation"}, {"done"})->Forward(reset(Gadget())),
      alone));
}

std::vector<std::string> Names() {
  std::vector<std::string> names;
  for (const auto& [name, make] : All()) names.push_back(name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(All, EachTransform, testing::ValuesIn(Names()),
                         [](const auto& each) { return each.param; });

// Its row 1 counts 0, 1, 2 and then ends, and each reward is 2.
TensorDict Counted(const TransformPtr& transform, int64_t steps = 5) {
  const ModulePtr two = Wrap(
      [](const Tensor& done) { return at::full({done.size(0)}, 2, at::kLong); },
      {"done"}, {"action"});
  return Rollout(Transformed(MakeEnv("Counter", {.batch = 4}), transform), two,
                 {.steps = steps});
}

TEST(StepCounter, AddsToTheEnvironmentsOwnEnds) {
  const TensorDict data = Counted(StepCounter(3));
  EXPECT_TRUE(Equal(data["step_count"][3].flatten(), Longs({0, 1, 2, 0, 1})));
  const Tensor at_third =
      at::stack({data[{"next", "terminated"}], data[{"next", "truncated"}],
                 data[{"next", "done"}]})
          .select(2, 2)
          .squeeze(-1);
  EXPECT_TRUE(Equal(at_third,
                    Bools({0, 1, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1}).view({3, 4})));

  const auto limited = Transformed(
      MakeEnv("Corridor",
              {.args = {{"max_episode_steps", "2"}, {"length", "9"}}}),
      StepCounter(5));
  EXPECT_TRUE(Equal(
      Rollout(limited, nullptr, {.steps = 4})[{"next", "truncated"}].flatten(),
      Bools({0, 1, 0, 1})));
}

TEST(History, RestartsWithEachEpisodeAlsoOnARollout) {
  const auto all = [] {
    return Compose({RewardSum(), CatFrames(2), StepCounter()});
  };
  const TensorDict data = Counted(all());
  EXPECT_TRUE(Equal(data[{"next", "episode_reward"}][1].flatten(),
                    Floats({2, 4, 6, 2, 4})));
  EXPECT_TRUE(Equal(data["observation"][1].flatten(),
                    Floats({0, 0, 0, 1, 1, 2, 0, 0, 0, 1})));
  EXPECT_TRUE(Equal(data[{"next", "observation"}][1][2], Floats({2, 3})));
  EXPECT_TRUE(Equal(all()->Forward(Counted(Compose({})), {}), data));
  EXPECT_ERROR("whose first dim is the batch", Counted(CatFrames(2, -2)));
}

TEST(FrameSkip, AddsRewardsUntilTheEpisodeEnds) {
  const TensorDict next = Counted(FrameSkip(4), 2).GetNested("next");
  EXPECT_TRUE(
      Equal(next["reward"].flatten(), Floats({4, 4, 6, 6, 8, 8, 8, 2})));
  EXPECT_TRUE(
      Equal(next["observation"].flatten(), Floats({2, 2, 3, 3, 4, 4, 4, 5})));
  EXPECT_TRUE(Equal(next["done"].flatten(), Bools({1, 1, 1, 1, 1, 1, 0, 1})));
}

TEST(Scaling, ChangesValuesAndBounds) {
  const auto env = Transformed(
      Gadget(1), Compose({ObservationNorm(Floats({1, 3}), Floats({2, -2}),
                                          {{"observation"}, {"normal"}}),
                          RewardScaling(10, 1), RewardClipping(0, 55),
                          ActionRescaling(0, 10)}));
  EXPECT_EQ(
      env->specs().observation["normal"],
      Bounded(Floats({-1, -3}).view({1, 2}), Floats({4, 2}).view({1, 2})));
  EXPECT_EQ(env->specs().reward["reward"], Bounded(0, 55, {1, 1}));
  EXPECT_EQ(env->specs().action["action"], Bounded(0, 10, {1, 2}));
  const auto reward = [](const std::unique_ptr<Env>& own, double a, double b) {
    return own
        ->Step(
            own->RandomAction(own->Reset())
                .Set("action", Floats({a, b}).view({1, 2})))[{"next", "reward"}]
        .item<float>();
  };
  EXPECT_EQ(reward(env, 5, -7), 51);
  EXPECT_EQ(reward(env, 10, 10), 55);
  EXPECT_EQ(reward(Transformed(Gadget(1), ActionClipping()), 9, 2.5), 6.5);
  EXPECT_EQ(env->Reset()["normal"][0][0].item<float>(), -0.5);
  EXPECT_ERROR(R"(a transform reads "obs")",
               Transformed(Gadget(), RewardScaling(1, 0, {{"obs"}})));
  EXPECT_ERROR("cannot have 2 out_keys",
               RewardScaling(1, 0, {{"a"}, {"b", "c"}}));
  EXPECT_ERROR("without zeros", ObservationNorm(Floats({0}), Floats({0})));
}

TEST(Images, HaveTheRightValues) {
  const Tensor pixels = Longs({255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255})
                            .to(at::kByte)
                            .view({1, 4, 3});
  const auto through = [&](const TransformPtr& transform) {
    return transform->Forward(TensorDict().Set("pixels", pixels), {})["pixels"];
  };
  EXPECT_TRUE(
      Equal(through(ToTensorImage()),
            Floats({1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1}).view({3, 1, 4})));
  EXPECT_TRUE(Near(through(Then(ToTensorImage(), GrayScale())),
                   Floats({0.299, 0.587, 0.114, 1}).view({1, 1, 4}), 1e-6));
  // Each half gets the weights 3, 3 and 1.
  EXPECT_TRUE(Near(through(Then(ToTensorImage(), Resize(1, 2)))[0],
                   Floats({3.0 / 7, 3.0 / 7}).view({1, 2}), 1e-6));
  EXPECT_ERROR("needs 3 channels", through(GrayScale()));
}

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

TEST(Structure, MovesJoinsAndDropsEntries) {
  const TensorDict data({{"a", Longs({1})},
                         {{"n", "b"}, Floats({2, 3}).view({1, 2})},
                         {{"next", "a"}, Longs({4})},
                         {{"next", "n", "b"}, Floats({5, 6}).view({1, 2})},
                         {{"next", "reward"}, Floats({7})}},
                        {1});
  const TensorDict joined =
      CatTensors({{"n", "b"}, "a"}, "all")->Forward(data.ShallowCopy(), {});
  EXPECT_THAT(joined.Keys(), ElementsAre("next", "all"));
  EXPECT_TRUE(Equal(joined[{"next", "all"}][0], Floats({5, 6, 4})));
  EXPECT_THAT(KeysIn(SelectKeys({"n"})->Forward(data.ShallowCopy(), {})),
              ElementsAre("n/b", "next/n/b", "next/reward"));
  EXPECT_THAT(KeysIn(ExcludeKeys({"n"})->Forward(data.ShallowCopy(), {})),
              ElementsAre("a", "next/a", "next/reward"));

  const TransformPtr swap =
      RenameKeys({{"a", {"next", "a"}}, {{"next", "a"}, "a"}, {"a"}, {"z"}});
  EXPECT_EQ(swap->Forward(data.ShallowCopy(), {})["a"].item<int>(), 4);
  EXPECT_THAT(swap->Inverse(data.ShallowCopy(), {}).Keys(),
              ElementsAre("n", "next", "z"));
}

TEST(ActionMask, BindsRandomActionsAndRefusesOthers) {
  const auto env = Transformed(
      Gadget(),
      Then(ActionMask("action_mask", "choice"),
           RenameKeys({{"action_mask"}, {"allowed"}, {"pick"}, {"choice"}})));
  const TensorDict data = Rollout(env, nullptr, {.steps = 50});
  EXPECT_TRUE(
      data["allowed"].gather(2, data["pick"].unsqueeze(2)).all().item<bool>());
  EXPECT_GT(data["pick"].flatten().bincount({}, 3).min().item<int>(), 0);
  const ModulePtr careless = Wrap(
      [](const Tensor& seen) {
        return std::tuple(seen, at::zeros({3}, at::kLong));
      },
      {"observation"}, {"action", "pick"});
  EXPECT_ERROR("does not allow", Rollout(env, careless, {.steps = 50}));

  const ModulePtr careful =
      Sequential({Wrap(
                      [](const Tensor& seen) {
                        return std::tuple(seen, at::zeros({3, 3}));
                      },
                      {"observation"}, {"action", "logits"}),
                  SampleCategorical("logits", "pick", {.mask = "allowed"})});
  const TensorDict chosen = Rollout(env, careful, {.steps = 50});
  EXPECT_TRUE(Near(chosen["action_log_prob"].flatten(),
                   chosen["allowed"].sum(2).log().neg().flatten(), 1e-6));
}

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
