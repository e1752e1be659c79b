#include "tandem/modules/exploration.h"

#include <ATen/ops/zeros_like.h>

#include "gtest/gtest.h"
#include "tandem/modules/q_values.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/modules/masked_values.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Equal;
using test::Floats;
using test::kDeterministic;
using test::kRows;
using test::Near;
using test::Rows;
using test::Shares;

ModulePtr Constant(const ModuleOptions& options = {}) {
  return Wrap([](const Tensor& x) { return at::zeros_like(x); },
              {"action_value"}, {"action"}, options);
}

TEST(EpsilonGreedy, ExploresAsOftenAsItSaysAndOnlyWhenSampling) {
  const auto policy = EpsilonGreedy(Sequential({GreedyAction(4)}), 0.4);
  EXPECT_TRUE(Near(Shares(*policy), Floats({0.1, 0.7, 0.1, 0.1}), 0.01));
  EXPECT_TRUE(policy->Forward(Rows(), kDeterministic)["action"]
                  .eq(1)
                  .all()
                  .item<bool>());
  policy->SetAmount(0);
  EXPECT_TRUE(Equal(Shares(*policy), Floats({0, 1, 0, 0})));
  EXPECT_TRUE(Near(Shares(*EpsilonGreedy(GreedyAction(4, {.mask = "mask"}), 0.4,
                                         {.mask = "mask"})),
                   Floats({0.2, 0, 0.8, 0}), 0, 0.05));
}

TEST(EpsilonGreedy, SpreadsItsEpsilonOverTheRows) {
  const auto policy = EpsilonGreedy(
      Constant(), 0.5, {.spec = Bounded(1, 2, {}), .epsilon_spread = 2});
  const TensorDict three({{"action_value", Floats({0, 0, 0})}}, {3});
  Rng rng(0);
  const Tensor explored = Floats({0, 0, 0});
  for (int i = 0; i < 4000; ++i) {
    explored.add_(
        policy->Forward(three.ShallowCopy(), {.rng = &rng})["action"].ne(0));
  }
  EXPECT_TRUE(Near(explored.div(4000), Floats({0.5, 0.25, 0.125}), 0.02));
  EXPECT_ERROR("spread",
               EpsilonGreedy(GreedyAction(4), 0.5, {.epsilon_spread = -1}));
}

TEST(GaussianNoise, CanBeRelativeToTheBoundsAndClipped) {
  Rng rng(0);
  const Tensor noise = GaussianNoise(Constant(), 0.1,
                                     {.spec = Bounded(-50, 150, {4}),
                                      .noise_clip = 0.1,
                                      .relative_to_bounds = true})
                           ->Forward(Rows(), {.rng = &rng})["action"]
                           .abs();
  EXPECT_NEAR(noise.max().item<double>(), 10, 1e-4);
  EXPECT_NEAR(noise.gt(9.999).to(at::kFloat).mean().item<double>(), 0.317,
              0.01);
  EXPECT_ERROR("finite bounds", GaussianNoise(Constant(), 0.1,
                                              {.spec = Unbounded({4}),
                                               .relative_to_bounds = true}));
}

TEST(EpsilonGreedy, ReplacesAVectorActionWhole) {
  Rng rng(0);
  const Tensor changed =
      EpsilonGreedy(Constant(), 0.5, {.spec = Bounded(1, 2, {4})})
          ->Forward(Rows(), {.rng = &rng})["action"]
          .ne(0);
  EXPECT_TRUE(Equal(changed.all(1), changed.any(1)));
  EXPECT_NEAR(changed.to(at::kFloat).mean().item<double>(), 0.5, 0.02);
}

TEST(Exploration, ItsAmountTravelsWithWeightsClonesAndMoves) {
  const auto learner = EpsilonGreedy(GreedyAction(4), 0.25);
  const auto actor = EpsilonGreedy(GreedyAction(4), 1);
  LoadWeights(*actor, Weights(*learner));
  const ModulePtr clone = actor->Clone();
  learner->SetAmount(0.5);
  EXPECT_EQ(actor->amount(), 0.25);
  actor->SetAmount(1);
  EXPECT_EQ(clone->Buffers()["epsilon"].item<double>(), 0.25);

  Rng rng(0);
  Rng same = rng;
  const TensorDict expected = clone->Forward(Rows(), {.rng = &rng});
  clone->To(test::TestDevice(1));
  EXPECT_TRUE(
      Equal(clone->Forward(Rows().To(test::TestDevice(1)), {.rng = &same}),
            expected));
}

TEST(GaussianNoise, AddsNoiseWithinTheSpec) {
  Rng rng(0);
  const auto policy =
      GaussianNoise(Constant({.spec = Bounded(-0.5, 9, {4})}), 0.5);
  const Tensor action = policy->Forward(Rows(), {.rng = &rng})["action"];
  EXPECT_EQ(action.min().item<double>(), -0.5);
  // One standard deviation above the mean.
  EXPECT_NEAR(action.quantile(0.8413).item<double>(), 0.5, 0.01);
  EXPECT_FALSE(
      policy->Forward(Rows(), kDeterministic)["action"].any().item<bool>());
}

TEST(Exploration, NamesWhatItCannotUse) {
  EXPECT_ERROR(R"(needs a spec for "action")", EpsilonGreedy(Constant(), 0.1));
  EXPECT_ERROR(R"("epsilon" must lie from 0 to 1, but is 2)",
               EpsilonGreedy(GreedyAction(4), 2));
  EXPECT_ERROR(R"(does not write "move")",
               EpsilonGreedy(GreedyAction(4), 0.1, {.action = "move"}));
  EXPECT_ERROR("continuous action", GaussianNoise(GreedyAction(4), 0.1));
  TensorDict data = Rows();
  EXPECT_ERROR(
      "cannot score them",
      EpsilonGreedy(GreedyAction(4), 0.1)->ActionDistribution(data, {}));
  EXPECT_ERROR(
      "not the batch size",
      EpsilonGreedy(GreedyAction(4), 0.1, {.spec = Categorical(4, {kRows})})
          ->Forward(data));
  EXPECT_ERROR("followed by the shape of",
               GaussianNoise(Constant(), 0.1, {.spec = Unbounded({3})})
                   ->Forward(Rows()));
}

}  // namespace
}  // namespace tandem
