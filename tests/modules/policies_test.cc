#include "tandem/modules/policies.h"

#include <ATen/Context.h>

#include <vector>

#include "gtest/gtest.h"
#include "tandem/modules/distributions.h"
#include "tandem/modules/sequential.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Near;

std::vector<ModulePtr> Policies() {
  return {SampleCategorical("x", "action"),
          Sequential({LearnedScale(3, "x", "scale", 2),
                      SampleNormal("x", "scale", "action")}),
          Sequential(
              {LearnedScale(3, "x", "scale", 0.3),
               SampleTanhNormal(Bounded(2, 5, {3}), "x", "scale", "action")}),
          SampleMultiCategorical({1, 2}, "x", "action")};
}

TensorDict Input() { return {{{"x", test::Counting({64, 3}).sin()}}, {64}}; }

TEST(Policy, DrawsFromTheContextsStreamOnAnyDevice) {
  for (const ModulePtr& policy : Policies()) {
    Rng rng(5);
    Rng same = rng;
    const TensorDict first = policy->Forward(Input(), {.rng = &rng});
    EXPECT_FALSE(Equal(policy->Forward(Input(), {.rng = &rng}), first));
    TensorDict again = first.ShallowCopy();
    const at::Tensor scored =
        policy->ActionDistribution(again, {})->LogProb(first["action"]);
    // Only the squashed action has been rounded on the way.
    EXPECT_TRUE(Near(scored, first["action_log_prob"],
                     policy->output_spec().Has("scale") &&
                             !policy->output_spec().Leaves().empty()
                         ? 1e-4
                         : 0));
    EXPECT_TRUE(policy->output_spec().Contains(first));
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

TEST(Policy, ReadsAMaskAndTakesOtherKeys) {
  const TensorDict data =
      Input().Set("allowed", test::Bools({1, 0, 1}).expand({64, 3}));
  SampleCategorical("x", "a", {.log_prob = "p", .mask = "allowed"})
      ->Forward(data);
  EXPECT_FALSE(data["a"].eq(1).any().item<bool>());
  SampleMultiCategorical({2, 1}, "x", "a", {.log_prob = "p", .mask = "allowed"})
      ->Forward(data);
  EXPECT_FALSE(data["a"].any().item<bool>() || data["p"].any().item<bool>());
  EXPECT_TRUE(SampleDelta("x", "a")->Forward(data)["a"].is_same(data["x"]));
  EXPECT_ERROR("only a discrete action",
               SampleDelta("x", "a", {.mask = "allowed"}));
  EXPECT_ERROR("finite bounds",
               SampleTanhNormal(Unbounded({3}), "x", "scale", "a"));
}

TEST(SplitLocScale, ClampsTheLogarithmOfTheScale) {
  const TensorDict data =
      SplitLocScale("x", "loc", "scale")
          ->Forward(TensorDict().Set("x", test::Floats({1, 2, 3, -99, 0, 99})));
  EXPECT_TRUE(Equal(data["loc"], test::Floats({1, 2, 3})));
  EXPECT_TRUE(Near(data["scale"].log(), test::Floats({-20, 0, 2}), 1e-5));
  EXPECT_ERROR("two halves",
               SplitLocScale("x", "loc", "scale")->Forward(Input()));
}

}  // namespace
}  // namespace tandem
