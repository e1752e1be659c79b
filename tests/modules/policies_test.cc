#include "tandem/modules/policies.h"

#include <ATen/Context.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/modules/distributions.h"
#include "tandem/modules/sequential.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/support/test_device.h"

namespace tandem {
namespace {

using test::Equal;
using test::Floats;
using test::Longs;
using test::Near;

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

std::vector<ModulePtr> Policies() {
  return {SampleCategorical("x", "action"),
          Sequential({LearnedScale(3, "x", "scale", 2),
                      SampleNormal("x", "scale", "action")})};
}

TensorDict Input() { return {{{"x", test::Counting({64, 3}).sin()}}, {64}}; }

TEST(Policy, DrawsFromTheContextsStreamOnAnyDevice) {
  for (const ModulePtr& policy : Policies()) {
    Rng rng(5);
    Rng same = rng;
    const TensorDict first = policy->Forward(Input(), {.rng = &rng});
    EXPECT_FALSE(Equal(policy->Forward(Input(), {.rng = &rng}), first));
    TensorDict again = first.ShallowCopy();
    EXPECT_TRUE(
        Equal(policy->ActionDistribution(again, {})->LogProb(first["action"]),
              first["action_log_prob"]));
    policy->To(test::TestDevice(1));
    EXPECT_TRUE(
        Near(policy->Forward(Input().To(test::TestDevice(1)), {.rng = &same}),
             first, 1e-6));
  }
}

TEST(Policy, WithoutAStreamFollowsTheGlobalSeed) {
  for (const ModulePtr& policy : Policies()) {
    at::manual_seed(1);
    const TensorDict first = policy->Forward(Input());
    EXPECT_FALSE(Equal(policy->Forward(Input()), first));
    at::manual_seed(1);
    EXPECT_TRUE(Equal(policy->Forward(Input()), first));
  }
}

TEST(Policy, TakesTheModeWhenDeterministic) {
  const Context context = {.actions = ActionMode::kDeterministic};
  EXPECT_TRUE(Equal(Policies()[0]->Forward(Input(), context)["action"],
                    Input()["x"].argmax(1)));
  EXPECT_TRUE(
      Equal(Policies()[1]->Forward(Input(), context)["action"], Input()["x"]));
}

TEST(Policy, OtherModulesHaveNoDistribution) {
  TensorDict data = Input();
  EXPECT_ERROR("draws from no distribution",
               LearnedScale(3, "x", "scale")->ActionDistribution(data, {}));
  EXPECT_ERROR("must be positive", LearnedScale(3, "x", "scale", 0));
}

}  // namespace
}  // namespace tandem
