#include "tandem/modules/exploration.h"

#include <ATen/ops/zeros_like.h>

#include "gtest/gtest.h"
#include "tandem/modules/q_values.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/support/test_device.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Equal;
using test::Floats;
using test::Near;

constexpr int64_t kRows = 20'000;
constexpr Context kDeterministic = {.actions = ActionMode::kDeterministic};

TensorDict Rows() {
  return {{{"action_value", Floats({1, 9, 5, 2}).expand({kRows, 4})},
           {"mask", test::Bools({1, 0, 1, 0}).expand({kRows, 4})}},
          {kRows}};
}

Tensor Shares(TensorDictModule& policy) {
  Rng rng(0);
  return policy.Forward(Rows(), {.rng = &rng})["action"].bincount({}, 4).div(
      kRows);
}

ModulePtr Constant(const ModuleOptions& options = {}) {
  return Wrap([](const Tensor& x) { return at::zeros_like(x); },
              {"action_value"}, {"action"}, options);
}

TEST(GreedyAction, TakesTheBestAllowedAndItsValue) {
  EXPECT_TRUE(Equal(Shares(*GreedyAction(4)), Floats({0, 1, 0, 0})));
  const TensorDict data = Rows();
  data["action_value"].requires_grad_();
  GreedyAction(4, {.mask = "mask"})
      ->Forward(data)["chosen_action_value"][0]
      .sum()
      .backward();
  EXPECT_EQ(data["action"][0].item<int>(), 2);
  EXPECT_TRUE(Equal(data["chosen_action_value"][0], Floats({5})));
  EXPECT_TRUE(Equal(data["action_value"].grad()[0], Floats({0, 0, 1, 0})));
  EXPECT_ERROR("must have 3 values", GreedyAction(3)->Forward(data));
}

TEST(Dueling, CentresTheAdvantagesOnTheValue) {
  const TensorDict data({{"v", Floats({10})}, {"a", Floats({1, 2, 6})}}, {});
  EXPECT_TRUE(Equal(Dueling("v", "a")->Forward(data)["action_value"],
                    Floats({8, 9, 13})));
  EXPECT_ERROR("must have the shape [1]", Dueling("a", "a")->Forward(data));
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
