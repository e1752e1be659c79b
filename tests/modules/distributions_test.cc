#include "tandem/modules/distributions.h"

#include <ATen/ops/full.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "gtest/gtest.h"
#include "tandem/modules/func/grad.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Bools;
using test::Equal;
using test::Floats;
using test::Longs;
using test::Near;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool IsFinite(const Tensor& tensor) {
  return tensor.isfinite().all().item<bool>();
}

TEST(CategoricalDistribution, DrawsScoresAndMeasures) {
  const at::Tensor shares = Floats({0.2, 0, 0.5, 0.3});
  const at::Tensor logits = shares.log().add(7).requires_grad_();
  Rng rng(0);
  const at::Tensor counts = CategoricalDistribution(logits.expand({20'000, 4}))
                                .Sample(rng)
                                .bincount();
  EXPECT_TRUE(Near(counts.div(20'000), shares, 0, 0.04));

  const CategoricalDistribution distribution(logits);
  EXPECT_EQ(distribution.Mode().item<int>(), 2);
  EXPECT_NEAR(distribution.LogProb(Longs({3})[0]).item<double>(), std::log(0.3),
              1e-6);
  EXPECT_NEAR(distribution.Entropy().item<double>(), 1.029653, 1e-5);
  distribution.Entropy().backward();
  EXPECT_TRUE(logits.grad().isfinite().all().item<bool>());
  EXPECT_ERROR("must have the shape []", distribution.LogProb(Longs({3})));
}

TEST(NormalDistribution, DrawsScoresAndMeasures) {
  const at::Tensor loc = Floats({1, -2}).requires_grad_();
  const at::Tensor scale = Floats({0.5, 3});
  Rng rng(0);
  const at::Tensor draws =
      NormalDistribution(loc.expand({20'000, 2}), scale).Sample(rng);
  EXPECT_TRUE(Near(draws.mean(0), loc, 0.06));
  EXPECT_TRUE(Near(draws.std(0), scale, 0, 0.02));
  draws.mean(0).sum().backward();
  EXPECT_TRUE(Near(loc.grad(), Floats({1, 1}), 1e-4));

  const NormalDistribution distribution(loc, scale);
  const double constant = std::log(2 * std::numbers::pi * 0.5 * 3);
  EXPECT_NEAR(distribution.LogProb(Floats({2, 1})).item<double>(),
              -2.5 - constant, 1e-5);
  EXPECT_NEAR(distribution.Entropy().item<double>(), 1 + constant, 1e-5);
}

TEST(CategoricalDistribution, NeverDrawsAMaskedCategory) {
  const Tensor logits = Floats({50, 0, 50, 0, 50}).requires_grad_();
  const Tensor mask = Bools({0, 1, 0, 1, 0});
  Rng rng(0);
  const Tensor counts = CategoricalDistribution(logits.expand({20'000, 5}),
                                                mask.expand({20'000, 5}))
                            .Sample(rng)
                            .bincount({}, 5);
  EXPECT_TRUE(Near(counts.div(20'000), Floats({0, 0.5, 0, 0.5, 0}), 0, 0.03));

  const CategoricalDistribution distribution(logits, mask);
  EXPECT_EQ(distribution.Mode().item<int>(), 1);
  EXPECT_EQ(distribution.LogProb(Longs({0})[0]).item<double>(), -kInfinity);
  EXPECT_NEAR(distribution.Entropy().item<double>(), std::log(2), 1e-6);
  distribution.Entropy().add(distribution.LogProb(Longs({1})[0])).backward();
  EXPECT_TRUE(Near(logits.grad(), Floats({0, 0.5, 0, -0.5, 0}), 1e-6));
  EXPECT_ERROR("no category",
               CategoricalDistribution(logits, Bools({0, 0, 0, 0, 0})));
  EXPECT_ERROR("must have the shape [5]",
               CategoricalDistribution(logits, Bools({1})));
}

TEST(MultiCategoricalDistribution, IsAProductOfCategoricals) {
  const Tensor logits = Floats({0.2, 0.8, 0.1, 0.6, 0.3}).log();
  Rng rng(0);
  const Tensor draws =
      MultiCategoricalDistribution(logits.expand({20'000, 5}), {2, 3})
          .Sample(rng);
  EXPECT_TRUE(Near(
      draws.select(1, 0).mul(3).add(draws.select(1, 1)).bincount().div(20'000),
      Floats({0.02, 0.12, 0.06, 0.08, 0.48, 0.24}), 0.01));

  const MultiCategoricalDistribution masked(logits, {2, 3},
                                            Bools({1, 1, 1, 0, 1}));
  EXPECT_TRUE(Equal(masked.Mode(), Longs({1, 2})));
  EXPECT_NEAR(masked.LogProb(Longs({0, 2})).item<double>(),
              std::log(0.2 * 0.75), 1e-6);
  EXPECT_NEAR(masked.Entropy().item<double>(), 0.500402 + 0.562335, 1e-5);
  EXPECT_ERROR("do not add up", MultiCategoricalDistribution(logits, {2, 2}));
  EXPECT_ERROR("must have 2 indices", masked.LogProb(Longs({0})));
}

TEST(TanhNormalDistribution, HasADensityThatMatchesItsDraws) {
  constexpr int64_t kCells = 20'000;
  const TanhNormalDistribution distribution(Floats({0.5}).expand({kCells, 1}),
                                            Floats({0.7}), Floats({1}),
                                            Floats({5}));
  const Tensor middles =
      test::Counting({kCells, 1}).add(0.5).mul(4.0 / kCells).add(1);
  const Tensor log_density = distribution.LogProb(middles);
  const Tensor mass = log_density.exp().mul(4.0 / kCells);
  EXPECT_NEAR(mass.sum().item<double>(), 1, 1e-4);
  EXPECT_NEAR(distribution.Entropy()[0].item<double>(),
              -mass.dot(log_density).item<double>(), 1e-4);
  EXPECT_NEAR(distribution.Mode()[0].item<double>(), 3 + 2 * std::tanh(0.5),
              1e-6);

  Rng rng(0);
  const Tensor draws = distribution.Sample(rng);
  EXPECT_NEAR(draws.mean().item<double>(),
              mass.dot(middles.flatten()).item<double>(), 0.02);
  EXPECT_TRUE(Near(distribution.LogProb(draws),
                   distribution.LogProb(draws.clone()), 1e-3));
}

TEST(TanhNormalDistribution, EntropyHoldsForWideNormals) {
  const Tensor before = at::linspace(-60, 60, 100'001, at::kDouble);
  for (const double scale : {0.1, 1.0, 7.0}) {
    const Tensor log_normal =
        NormalDistribution(at::full({100'001, 1}, 0.9, at::kDouble),
                           at::scalar_tensor(scale, at::kDouble))
            .LogProb(before.unsqueeze(1));
    const Tensor expected = log_normal.exp()
                                .dot(log_normal.add(before.cosh().log().mul(2)))
                                .mul(-120.0 / 100'000);
    EXPECT_NEAR(TanhNormalDistribution(Floats({0.9}), Floats({scale}))
                    .Entropy()
                    .item<double>(),
                expected.item<double>(), 1e-4)
        << scale;
  }
}

TEST(TanhNormalDistribution, IsFiniteAtTheBoundsAndExactForItsOwnDraws) {
  const Tensor loc = Floats({30, -30}).requires_grad_();
  const Tensor scale = Floats({1, 1}).requires_grad_();
  const TanhNormalDistribution distribution(loc, scale);
  const Tensor mode = distribution.Mode();
  Rng rng(0);
  const Tensor draw = distribution.Sample(rng);
  EXPECT_TRUE(Equal(mode, Floats({1, -1})));

  // The slope of tanh at 30 is 4 exp(-60).
  const double exact =
      2 * (60 - std::log(4) - std::log(2 * std::numbers::pi) / 2);
  EXPECT_NEAR(distribution.LogProb(mode).item<double>(), exact, 1e-4);
  EXPECT_NEAR(distribution.LogProb(draw).item<double>(), exact, 15);

  const Tensor foreign = Floats({1, -1}).requires_grad_();
  const Tensor total =
      distribution.LogProb(foreign).add(distribution.LogProb(draw));
  total.backward();
  for (const Tensor& tensor : {total, loc.grad(), scale.grad(), foreign.grad()})
    EXPECT_TRUE(IsFinite(tensor));

  // What has been overwritten is no longer its own.
  mode.detach().zero_();
  EXPECT_TRUE(
      Equal(distribution.LogProb(mode), distribution.LogProb(Floats({0, 0}))));
}

TEST(DeltaDistribution, IsItsValue) {
  const Tensor value = test::Counting({2, 2});
  const DeltaDistribution distribution(value);
  Rng rng(0);
  EXPECT_TRUE(distribution.Sample(rng).is_same(value));
  EXPECT_TRUE(Equal(distribution.LogProb(Floats({0, 1, 2, 4}).view({2, 2})),
                    Floats({0, -kInfinity})));
  EXPECT_TRUE(Equal(distribution.Entropy(), Floats({0, 0})));
}

TEST(Distributions, DrawInsideTransformsAsTheRandomnessSays) {
  const auto draw = [](const Tensor& loc) {
    Rng rng(0);
    return NormalDistribution(loc, at::ones({})).Sample(rng);
  };
  const Tensor zeros = at::zeros({2, 3, 4});
  EXPECT_ERROR("needs its randomness set", Vmap(draw)(zeros));
  const auto nested = [&](Randomness outer, Randomness inner) {
    return Vmap(Vmap(draw, {.randomness = inner}),
                {.randomness = outer})(zeros);
  };
  EXPECT_TRUE(Equal(nested(Randomness::kDifferent, Randomness::kDifferent),
                    draw(zeros)));
  EXPECT_TRUE(Equal(nested(Randomness::kSame, Randomness::kDifferent),
                    draw(zeros[0]).expand({2, 3, 4})));
  EXPECT_TRUE(Equal(nested(Randomness::kDifferent, Randomness::kSame),
                    draw(zeros.select(1, 0)).unsqueeze(1).expand({2, 3, 4})));

  const auto half_square = [&](const Tensor& loc) {
    return draw(loc).square().sum().div(2);
  };
  EXPECT_TRUE(Near(
      Vmap(Grad(half_square), {.randomness = Randomness::kDifferent})(zeros),
      draw(zeros), 1e-6));
}

}  // namespace
}  // namespace tandem
