// Holds a formula's passes on the kernels to the modules' own Forward.

#include "tandem/objectives/autograd_head.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/ones.h>

#include <functional>
#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/model_cases.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

constexpr const char* kQ = "state_action_value";

// The gradients do not start from zeros, to show that they are added to.
TensorDict Outcome(LossHead& head, const TensorDict& parameters,
                   const TensorDict& batch) {
  for (const auto& [key, parameter] : parameters.Leaves())
    parameter.mutable_grad() = at::full_like(parameter, 1.0 / 64);
  Rng rng(7);
  return head.Backward(batch, {.rng = &rng}, 0.75)
      .Set("gradients", parameters.Apply([](const at::Tensor& leaf) {
        return leaf.grad().clone();
      }));
}

// The critics judge the policy's noisy action three times: training, frozen,
// and on a function of their own values.
TensorDict Tangled(const ModelCase& given, const TensorDict& batch,
                   ForwardPasses& passes, const Context& context) {
  std::vector<Key> actions;
  for (const auto& [key, spec] : given.specs.action.Leaves())
    actions.push_back(key);
  TensorDictModule& critics = *given.model.value;
  TensorDict own = batch.ShallowCopy();
  own.Update(passes.Run(*given.model.policy, batch, actions, context));
  const at::Tensor first = passes.Run(critics, own, {kQ}, context)[kQ].sin();
  const at::Tensor frozen = passes.RunFrozen(critics, own, {kQ}, context)[kQ];
  const at::Tensor action = own[actions[0]];
  own.Set(actions[0],
          action.transpose(0, -1).mul(first.sum(-1)).transpose(0, -1));
  const at::Tensor again = passes.Run(critics, own, {kQ}, context)[kQ];
  const at::Tensor fixed = [&] {
    const at::NoGradGuard no_grad;
    return passes.Run(critics, own, {kQ}, context)[kQ];
  }();
  return TensorDict().Set("loss",
                          first.mul(frozen).add(again.mul(fixed)).mean());
}

TEST(AutogradHead, GivesTheGradientsOfAutogradAlone) {
  for (const ModelCase& given : DeterministicActorCriticCases()) {
    SCOPED_TRACE(given.name);
    auto& warm_up = dynamic_cast<Exploration&>(*given.model.policy);
    warm_up.SetAmount(0.3);
    dynamic_cast<Exploration&>(warm_up.inner()).SetAmount(0.8);
    const TensorDict parameters = ParametersOf(given.model);
    OnEveryInstructionSet([&] {
      const auto head =
          AutogradHead(std::bind_front(Tangled, std::cref(given)));
      Rng rng(0);
      for (const int64_t rows : {5, 203}) {
        const TensorDict batch = RandomInputs(given, {rows}, rng);
        const TensorDict actual = Outcome(*head, parameters, batch);
        EXPECT_EQ(head->general().size(), given.opaque_learning);
        WithoutKernels([&] {
          EXPECT_TRUE(
              Near(actual, Outcome(*head, parameters, batch), 2e-5, 1e-4));
        });
      }
    });
  }
}

TEST(AutogradHead, RefusesWhatWouldTrainNothingOrBroadcast) {
  const ModulePtr net = Wrap(Mlp(2, {}, 1), {"x"}, {"y"});
  const TensorDict batch({{"x", at::ones({4, 2})}}, {4});
  const auto run =
      [&](const Key& output,
          at::Tensor (*loss)(const at::Tensor&, const TensorDict&)) {
        AutogradHead([&](const TensorDict& data, ForwardPasses& passes,
                         const Context& context) {
          return TensorDict().Set(
              "loss",
              loss(passes.Run(*net, data, {output}, context)[output], data));
        })->Backward(batch, {}, 1);
      };
  const auto mean = [](const at::Tensor& y, const TensorDict& data) {
    return BatchMean(y, data);
  };
  EXPECT_ERROR(R"(does not write "x")", run("x", mean));
  EXPECT_ERROR("must have the batch's shape [4], not [4, 1]", run("y", mean));
  EXPECT_ERROR(
      "must have no dims",
      run("y", [](const at::Tensor& y, const TensorDict&) { return y; }));
  EXPECT_ERROR("nothing that has a gradient",
               run("y", [](const at::Tensor& y, const TensorDict&) {
                 return y.detach().sum();
               }));
  EXPECT_ERROR("must have the batch's shape",
               TdTarget(batch, at::ones({4, 1}), 0.9));
}

}  // namespace
}  // namespace tandem::test
