// The values that each built-in transform gives.

#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <memory>
#include <tuple>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/history.h"
#include "tandem/envs/transforms/images.h"
#include "tandem/envs/transforms/scaling.h"
#include "tandem/envs/transforms/stepping.h"
#include "tandem/envs/transforms/structure.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/envs/transform_helpers.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Bools;
using test::Counted;
using test::Equal;
using test::Floats;
using test::Gadget;
using test::KeysIn;
using test::Longs;
using test::Near;
using test::Then;
using testing::ElementsAre;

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

}  // namespace
}  // namespace tandem
