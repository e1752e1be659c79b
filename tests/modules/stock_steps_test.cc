// Holds what a collector runs of each built-in model to its Forward.

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/randn_like.h>
#include <ATen/ops/zeros_like.h>

#include <cstdint>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/model.h"
#include "tandem/specs/spec.h"
#include "tandem/tensordict/join.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/operator_count.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

constexpr int64_t kSteps = 12;
constexpr int64_t kEnvs = 70;

ModulePtr PolicyOf(const char* id, const Spec& action, double epsilon = 0,
                   bool dueling = false) {
  Args args;
  if (dueling) args.Set({.name = "dueling", .items = {"true"}});
  ModulePtr policy =
      MakeModel(id,
                Batched({.observation = Unbounded({3}), .action = action}, 1),
                args, Rng(0))
          .policy;
  at::manual_seed(0);
  for (const auto& [key, parameter] : policy->Parameters().Leaves())
    parameter.detach().add_(at::randn_like(parameter), 0.05);
  if (auto* explorer = dynamic_cast<Exploration*>(policy.get()))
    explorer->SetAmount(epsilon);
  return policy;
}

std::vector<ModulePtr> Policies(double epsilon) {
  return {
      PolicyOf("actor_critic", Categorical(5)),
      PolicyOf("actor_critic", Unbounded({2})),
      PolicyOf("soft_actor_critic",
               Bounded(test::Floats({-2, 1}), test::Floats({2, 4})), epsilon),
      PolicyOf("q_network", Categorical(3), epsilon),
      PolicyOf("q_network", Categorical(3), epsilon, /*dueling=*/true)};
}

TensorDict ByForward(TensorDictModule& policy, const Context& context) {
  at::manual_seed(1);
  std::vector<TensorDict> steps;
  steps.reserve(kSteps);
  for (int64_t t = 0; t < kSteps; ++t) {
    steps.push_back(policy.Forward(
        {{{"observation", at::randn({kEnvs, 3})}}, {kEnvs}}, context));
  }
  return Stack(steps);
}

TEST(BoundPolicies, DrawWhatForwardDraws) {
  const at::NoGradGuard no_grad;
  // With this epsilon, some steps have a row that explores, and some none.
  std::vector<ModulePtr> policies = Policies(0.01);
  policies.push_back(
      GaussianNoise(policies[1], 0.3, {.spec = Bounded(-1, 1, {2})}));
  for (const ModulePtr& policy : policies) {
    for (const ActionMode actions :
         {ActionMode::kSample, ActionMode::kDeterministic}) {
      test::OnEveryPath([&] {
        Rng first(3);
        Rng second = first;
        const TensorDict expected =
            ByForward(*policy, {.rng = &first, .actions = actions});
        const TensorDict steps =
            expected
                .Apply(
                    [](const at::Tensor& leaf) { return at::zeros_like(leaf); })
                .Set("observation", expected["observation"]);
        const internal::StepFunction step = internal::Bind(*policy, steps);
        for (int64_t t = 0; t < kSteps; ++t)
          step(t, {.rng = &second, .actions = actions});
        EXPECT_TRUE(test::Near(steps, expected, 1e-5, 1e-5)) << *policy;
        EXPECT_EQ(first.Bits32(), second.Bits32());
      });
    }
  }
}

TEST(BoundPolicies, CallNoOperatorInASteadyStep) {
  const at::NoGradGuard no_grad;
  for (const ModulePtr& policy : Policies(0)) {
    Rng rng(0);
    const internal::StepFunction step =
        internal::Bind(*policy, ByForward(*policy, {}));
    step(0, {.rng = &rng});
    const test::OperatorCount operators;
    step(1, {.rng = &rng});
    EXPECT_EQ(operators.count(), 0) << *policy;
    test::WithoutKernels([&] { step(0, {.rng = &rng}); });
    EXPECT_GT(operators.count(), 0);
  }
}

}  // namespace
}  // namespace tandem
