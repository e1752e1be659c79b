// Holds what a plan makes of a policy to the policy's Forward.

#include "tandem/modules/plan/inference.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/ones.h>

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/model_cases.h"
#include "tandem/tests/support/operator_count.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

constexpr int64_t kSteps = 6;
constexpr int64_t kEnvs = 70;

std::vector<test::ModelCase> Policies(double epsilon) {
  std::vector<test::ModelCase> all = test::ActorCriticCases();
  for (const auto& more : {test::QNetworkCases(), test::SoftActorCriticCases(),
                           test::DeterministicActorCriticCases()})
    all.insert(all.end(), more.begin(), more.end());
  for (const test::ModelCase& one : all) {
    if (auto* explorer =
            dynamic_cast<Exploration*>(LeavesOf(*one.model.policy).front()))
      explorer->SetAmount(epsilon);
  }
  test::ModelCase noisy = all[1];
  noisy.model.policy =
      GaussianNoise(noisy.model.policy, 0.3, {.spec = Bounded(-1, 1, {2})});

  all.push_back(noisy);
  return all;
}

TensorDict ByForward(const test::ModelCase& given, const Context& context) {
  Rng rng(1);
  std::vector<TensorDict> steps;
  steps.reserve(kSteps);
  for (int64_t t = 0; t < kSteps; ++t) {
    steps.push_back(given.model.policy->Forward(
        test::RandomInputs(given, {kEnvs}, rng), context));
  }
  return Stack(steps);
}

TEST(BoundPolicies, DrawWhatForwardDraws) {
  const at::NoGradGuard no_grad;
  // With this epsilon, some steps have a row that explores, and some none.
  for (const test::ModelCase& given : Policies(0.015)) {
    SCOPED_TRACE(given.name);
    TensorDictModule& policy = *given.model.policy;
    for (const ActionMode actions :
         {ActionMode::kSample, ActionMode::kDeterministic}) {
      Rng first(3);
      TensorDict expected;
      test::WithoutKernels([&] {
        expected = ByForward(given, {.rng = &first, .actions = actions});
      });
      test::OnEveryPath([&] {
        const TensorDict steps = expected.Clone();
        for (const Key& key : policy.out_keys()) steps[key].zero_();
        const BoundPolicy bound = Bind(policy, steps);
        EXPECT_EQ(bound.general.size(),
                  KernelsEnabled() ? given.opaque_acting : 1);
        Rng second(3);
        for (int64_t t = 0; t < kSteps; ++t)
          bound.step(t, {.rng = &second, .actions = actions});
        // Forward lets a layer that works in place overwrite its input, "y".
        EXPECT_TRUE(test::Near(Exclude(steps, {"y"}), Exclude(expected, {"y"}),
                               1e-5, 1e-5));
        EXPECT_EQ(Rng(first).Bits32(), second.Bits32());
      });
    }
  }
}

TEST(BoundPolicies, SpreadEpsilonOverTheWholeBatchAndNotOverEachChunk) {
  const at::NoGradGuard no_grad;
  // A chunk has 8 such images.
  const Spec image = Bounded(0, 255, {4, 512, 512}, at::kByte);
  const ModulePtr policy =
      MakeModel(
          "q_network",
          Batched({.observation = image, .action = Categorical(4096)}, 17),
          {{"conv.0.kernel", "1"},
           {"conv.0.stride", "64"},
           {"conv_features", "2"},
           {"epsilon_spread", "100"}},
          Rng(0))
          .policy;
  const TensorDict step =
      policy->Forward({{{"observation", image.Zero({17})}}, {17}},
                      {.actions = ActionMode::kDeterministic});
  // Row 0 then explores with probability 0.8, and row 8 with 0.00001.
  dynamic_cast<Exploration&>(*LeavesOf(*policy).front()).SetAmount(0.8);
  const TensorDict steps = Stack({step});
  const BoundPolicy bound = Bind(*policy, steps);
  Rng rng(0);
  at::Tensor explored = step["action"].lt(0);
  for (int i = 0; i < 5; ++i) {
    bound.step(0, {.rng = &rng});
    explored = explored.logical_or(steps["action"][0].ne(step["action"]));
  }
  EXPECT_TRUE(explored[0].item<bool>());
  EXPECT_FALSE(explored.slice(0, 8).any().item<bool>());
}

TEST(BoundPolicies, CallNoOperatorInASteadyStep) {
  const at::NoGradGuard no_grad;
  for (const test::ModelCase& given : Policies(0)) {
    if (given.opaque_acting > 0) continue;
    Rng rng(0);
    const StepFunction step =
        Bind(*given.model.policy, ByForward(given, {})).step;
    step(0, {.rng = &rng});
    const test::OperatorCount operators;
    step(1, {.rng = &rng});
    EXPECT_EQ(operators.count(), 0) << given.name;
    test::WithoutKernels([&] { step(0, {.rng = &rng}); });
    EXPECT_GT(operators.count(), 0);
  }
}

TEST(BoundPolicies, SayWhatIsOnTheGeneralPathAndWhy) {
  const auto general = [](const ModulePtr& module) {
    const at::NoGradGuard no_grad;
    const TensorDict step = module->Forward({{{"x", at::ones({2, 600})}}, {2}});
    std::vector<std::string> texts;
    for (const auto& [what, reason] :
         Bind(*module, Stack({step, step})).general)
      texts.push_back(c10::str(what, ": ", reason));
    return texts;
  };
  using testing::ElementsAre;
  using testing::HasSubstr;
  EXPECT_THAT(
      general(Sequential(
          {Wrap([](const at::Tensor& x) { return x.neg(); }, {"x"}, {"y"}),
           Wrap(Mlp(600, {600}, 3), {"y"}, {"z"}),
           SampleCategorical("z", "action")})),
      ElementsAre(
          R"(Wrap that writes "y": it is not one of Tandem's own layers)",
          HasSubstr("BLAS is faster")));
  EXPECT_THAT(general(Wrap(Mlp(600, {}, 3), {"x"}, {"y"},
                           {.spec = Bounded(0, 1, {3}), .safe = true})),
              ElementsAre(HasSubstr("projects its outputs")));
}

class PlannedSampler : public testing::Test {
 protected:
  TensorDict Draw(const at::Tensor& logits, const at::Tensor& mask) {
    return inference_
        .Run({{{"logits", logits}, {"mask", mask}}, {logits.size(0)}},
             {.rng = &rng_})
        .value_or(TensorDict());
  }

 private:
  Rng rng_{0};
  ModulePtr sampler_ = SampleCategorical("logits", "action", {.mask = "mask"});
  Inference inference_{*sampler_, sampler_->out_keys()};
};

TEST_F(PlannedSampler, NeverPicksAMaskedCategory) {
  constexpr double kNever = -std::numeric_limits<double>::infinity();
  const at::Tensor logits =
      test::Floats({kNever, 0, 9, 0, kNever}).repeat({20'000, 1});
  const at::Tensor mask = test::Bools({1, 1, 0, 1, 0}).repeat({20'000, 1});
  const at::Tensor action = Draw(logits, mask)["action"];
  EXPECT_TRUE(action.eq(1).logical_or(action.eq(3)).all().item<bool>());
  mask[19'999].zero_();
  EXPECT_ERROR("no category", Draw(logits, mask));
}

TEST_F(PlannedSampler, GivesAValidActionAndANanScoreForNan) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const TensorDict drawn = Draw(test::Floats({kNan, 0, 0, kNan}).view({2, 2}),
                                at::ones({2, 2}, at::kBool));
  EXPECT_TRUE(Categorical(2).Contains(drawn["action"]));
  EXPECT_TRUE(drawn["action_log_prob"].isnan().all().item<bool>());
}

}  // namespace
}  // namespace tandem::internal
