#include "tandem/objectives/ppo_loss.h"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/maximum.h>
#include <ATen/ops/minimum.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>

#include <cstdint>

#include "gtest/gtest.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Near;

constexpr int64_t kRows = 200;

// The logits and the value are inputs, so that their gradients can be compared.
TensorDict Batch() {
  at::manual_seed(0);
  const auto normal = [](int64_t width) {
    return at::randn({kRows, width}, at::kDouble);
  };
  return {{{"logits", normal(3).requires_grad_()},
           {"v", normal(1).requires_grad_()},
           {"action", at::randint(3, {kRows}, at::kLong)},
           {"action_log_prob", normal(1).squeeze(1).mul(0.3).sub(1.2)},
           {"advantage", normal(1).add(0.5)},
           {"value_target", normal(1)},
           {"state_value", normal(1)}},
          {kRows}};
}

TensorDict Loss(const TensorDict& batch, const PpoLossOptions& options) {
  return PpoLoss(
      *SampleCategorical("logits", "action"),
      *Wrap([](const at::Tensor& v) { return v; }, {"v"}, {"state_value"}),
      batch, options);
}

// The paper's formulas, as they are written.
TensorDict NaiveLoss(const TensorDict& batch, const PpoLossOptions& options) {
  const at::Tensor p = batch["logits"].softmax(1);
  const at::Tensor ratio =
      p.gather(1, batch["action"].unsqueeze(1)).squeeze(1) /
      batch["action_log_prob"].exp();
  at::Tensor advantage = batch["advantage"].squeeze(1);
  if (options.normalize_advantage)
    advantage = (advantage - advantage.mean()) / advantage.std();
  const double epsilon = options.clip_epsilon;
  const at::Tensor objective =
      -at::minimum(ratio * advantage,
                   ratio.clamp(1 - epsilon, 1 + epsilon) * advantage)
           .mean();
  const at::Tensor near_old =
      batch["state_value"] +
      (batch["v"] - batch["state_value"])
          .clamp(-options.value_clip, options.value_clip);
  const at::Tensor critic =
      at::maximum((batch["v"] - batch["value_target"]).square(),
                  (near_old - batch["value_target"]).square())
          .mean();
  const at::Tensor entropy = -(p * p.log()).sum(1).mean();
  return {{{"loss", objective + options.value_coef * critic -
                        options.entropy_coef * entropy},
           {"loss_objective", objective},
           {"loss_critic", critic},
           {"entropy", entropy},
           {"kl_approx", (ratio - 1 - ratio.log()).mean()},
           {"clip_fraction", (ratio - 1).abs().gt(epsilon).mean(at::kDouble)}},
          {}};
}

TEST(PpoLoss, MatchesTheFormulasAndTheirGradients) {
  for (const PpoLossOptions& options :
       {PpoLossOptions{}, PpoLossOptions{.clip_epsilon = 0.1,
                                         .value_clip = 0.5,
                                         .value_coef = 2,
                                         .entropy_coef = 0.3,
                                         .normalize_advantage = false}}) {
    const TensorDict batch = Batch();
    const TensorDict actual = Loss(batch, options);
    const TensorDict expected = NaiveLoss(batch, options);
    EXPECT_TRUE(Near(actual, expected, 1e-7));
    for (const char* key : {"logits", "v"}) {
      const auto gradient = [&](const TensorDict& terms) {
        return torch::autograd::grad({terms["loss"]}, {batch[key]}, {},
                                     true)[0];
      };
      EXPECT_TRUE(Near(gradient(actual), gradient(expected), 1e-9)) << key;
    }
    EXPECT_TRUE(test::Equal(batch, Batch()));
  }
}

TEST(PpoLoss, WorksOnAnyDevice) {
  EXPECT_TRUE(Near(Loss(Batch().To(test::TestDevice(1)), {}), Loss(Batch(), {}),
                   1e-12));
}

TEST(PpoLoss, RefusesShapesThatWouldBroadcast) {
  EXPECT_ERROR(R"(one "advantage" for each)",
               Loss(Batch().Set("advantage", at::zeros({kRows, 2})), {}));
}

TEST(PpoLoss, RunsASharedPartOnceUnlessTheActorOverwritesIt) {
  const auto same = [](const at::Tensor& x) { return x; };
  for (const bool overwrites : {false, true}) {
    int calls = 0;
    const ModulePtr shared = Wrap(
        [&](const at::Tensor& v) {
          ++calls;
          return v;
        },
        {"v"}, {"features"});
    const ModulePtr actor =
        Sequential({Wrap([](const at::Tensor& x) { return x.neg(); },
                         {"features"}, {overwrites ? "features" : "other"}),
                    SampleCategorical("logits", "action")});
    const Model model = SharedActorCritic(
        shared, actor, Wrap(same, {"features"}, {"state_value"}));
    EXPECT_TRUE(test::Equal(PpoLoss(*model.policy, *model.value, Batch()),
                            Loss(Batch(), {})));
    EXPECT_EQ(calls, overwrites ? 2 : 1);
  }
}

}  // namespace
}  // namespace tandem
