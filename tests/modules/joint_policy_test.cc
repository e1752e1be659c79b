// Several samplers in one Sequential.

#include <ATen/ops/randn.h>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using testing::ElementsAre;

TensorDict Inputs() {
  return {{{"logits", at::randn({50, 3})},
           {"loc", at::randn({50, 2})},
           {"scale", at::randn({50, 2}).exp()}},
          {50}};
}

TEST(JointPolicy, WritesTheSumOfItsLogProbabilitiesHoweverItNests) {
  for (const Key& own : {Key("action_log_prob"), Key("own")}) {
    const ModulePtr two =
        Sequential({SampleCategorical("logits", "a", {.log_prob = own}),
                    SampleNormal("loc", "scale", "b")});
    const TensorDict data =
        Sequential(
            {two, SampleCategorical("logits", "c", {.log_prob = "last"})})
            ->Forward(Inputs());
    const CategoricalDistribution categories(data["logits"]);
    EXPECT_TRUE(
        test::Near(data["action_log_prob"],
                   categories.LogProb(data["a"])
                       .add(NormalDistribution(data["loc"], data["scale"])
                                .LogProb(data["b"]))
                       .add(categories.LogProb(data["c"])),
                   1e-5));
  }
}

TEST(JointPolicy, LeavesOutALatentAndADrawThatIsWrittenOver) {
  const ModulePtr latent = Sequential(
      {SampleNormal("loc", "scale", "z"), SampleCategorical("z", "action")});
  EXPECT_THAT(internal::SampledActions(*latent), ElementsAre("action"));
  const TensorDict data = latent->Forward(Inputs());
  EXPECT_TRUE(
      test::Equal(data["action_log_prob"],
                  CategoricalDistribution(data["z"]).LogProb(data["action"])));

  const ModulePtr clipped = Sequential(
      {SampleNormal("loc", "scale", "a"), SampleCategorical("logits", "b"),
       Wrap([](const at::Tensor& x) { return x.clamp(0, 1); }, {"a"}, {"a"})});
  EXPECT_THAT(internal::SampledActions(*clipped), ElementsAre("b"));
}

TEST(JointPolicy, ExploresAllItsActionsInTheSameRows) {
  const Key a = {"action", "a"};
  const Key b = {"action", "b"};
  const ModulePtr policy =
      Sequential({SampleDelta("loc", a), SampleDelta("loc", b)});
  const Spec far = Bounded(50, 60, {2});
  const TensorDict data =
      EpsilonGreedy(policy, 0.5, {.spec = Composite{{a, far}, {b, far}}})
          ->Forward(Inputs());
  const at::Tensor explored = data[a].ge(50);
  EXPECT_TRUE(test::Equal(data[b].ge(50), explored));
  EXPECT_TRUE(explored.any().item<bool>() && !explored.all().item<bool>());
}

}  // namespace
}  // namespace tandem
