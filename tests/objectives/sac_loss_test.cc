#include "tandem/objectives/sac_loss.h"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/scalar_tensor.h>
#include <torch/csrc/autograd/autograd.h>

#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <utility>

#include "gtest/gtest.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Near;

constexpr int64_t kRows = 50;
// Both elements of an action run from -2 to 2.
constexpr double kLogSize = 2 * std::numbers::ln2;

ModulePtr Critics() {
  return Sequential(
      {Wrap([](const at::Tensor& x,
               const at::Tensor& a) { return at::cat({x, a}, -1); },
            {"x", "action"}, {"both"}),
       Wrap(Mlp(5, {7}, 2), {"both"}, {"state_action_value"})});
}

struct SacLossTest : testing::TestWithParam<at::ScalarType> {
  SacLossTest() {
    at::manual_seed(0);
    policy = Sequential(
        {Wrap(Mlp(3, {}, 4), {"x"}, {"out"}),
         SplitLocScale("out", "loc", "scale"),
         SampleTanhNormal(Bounded(-2, 2, {2}), "loc", "scale", "action")});
    q = Critics();
    target = Critics();
    for (const ModulePtr& module : {policy, q, target}) module->To(GetParam());
    const auto draw = [](int64_t width) {
      return at::rand({kRows, width}, GetParam());
    };
    batch = {{{"x", draw(3)},
              {"action", draw(2)},
              {"weight", draw(1)},
              {{"next", "x"}, draw(3)},
              {{"next", "reward"}, draw(1)},
              {{"next", "terminated"}, draw(1).lt(0.2)}},
             {kRows}};
  }

  TensorDict Loss(const SacLossOptions& options = {.gamma = 0.9}) const {
    Rng rng(1);
    return SacLoss(*policy, *q, *target, log_alpha, batch, options,
                   {.rng = &rng});
  }

  // The paper's formulas, on the same noise.
  TensorDict Naive() const {
    Rng rng(1);
    const auto act = [&](const at::Tensor& x) {
      Rng stream = Context{.rng = &rng}.NewStream();
      const at::Tensor noise =
          internal::NormalNoise({kRows, 2}, x.options(), stream);
      const TensorDict out =
          policy->Forward(TensorDict({{"x", x}}, {kRows}),
                          {.actions = ActionMode::kDeterministic});
      const at::Tensor squashed = (out["loc"] + out["scale"] * noise).tanh();
      const at::Tensor density =
          (-noise.square() / 2).exp() /
          (out["scale"] * std::sqrt(2 * std::numbers::pi)) /
          (2 * (1 - squashed.square()));
      return std::pair(2 * squashed, density.log().sum(1));
    };
    const auto values = [](const ModulePtr& critics, const at::Tensor& x,
                           const at::Tensor& action) {
      return critics->Forward(TensorDict({{"x", x}, {"action", action}},
                                         {kRows}))["state_action_value"];
    };
    const double alpha = std::exp(log_alpha.item<double>());
    const auto [next_action, next_log_prob] = act(batch[{"next", "x"}]);
    const at::Tensor soft =
        values(target, batch[{"next", "x"}], next_action).amin(1) -
        alpha * next_log_prob;
    const at::Tensor wanted =
        batch[{"next", "reward"}] +
        0.9 * soft.unsqueeze(1) * batch[{"next", "terminated"}].logical_not();
    const auto [action, log_prob] = act(batch["x"]);
    return {
        {{"loss_critic",
          (batch["weight"] *
           (values(q, batch["x"], batch["action"]) - wanted.detach()).square())
              .sum(1)
              .mean()},
         {"loss_actor",
          (alpha * log_prob - values(q, batch["x"], action).amin(1)).mean()},
         // Two elements in an action make the target -2, at half their size.
         {"loss_alpha",
          -log_alpha * (log_prob.detach() + kLogSize - 2).mean()}},
        {}};
  }

  ModulePtr policy;
  ModulePtr q;
  ModulePtr target;
  at::Tensor log_alpha = at::scalar_tensor(-0.7, GetParam()).requires_grad_();
  TensorDict batch;
};

TEST_P(SacLossTest, EachPartGetsTheGradientOfItsOwnLossAlone) {
  const double tolerance = GetParam() == at::kDouble ? 1e-9 : 2e-3;
  const TensorDict actual = Loss();
  const TensorDict expected = Naive();
  actual["loss"].backward();
  for (const auto& [name, parameters] : std::map<std::string, TensorDict>{
           {"loss_actor", policy->Parameters()},
           {"loss_critic", q->Parameters()},
           {"loss_alpha", TensorDict().Set("log_alpha", log_alpha)}}) {
    EXPECT_TRUE(Near(actual[name], expected[name], tolerance)) << name;
    for (const auto& [key, parameter] : parameters.Leaves()) {
      EXPECT_TRUE(Near(
          parameter.grad(),
          torch::autograd::grad({expected[name]}, {parameter}, {}, true)[0],
          tolerance))
          << name << key;
    }
  }
  for (const auto& [key, parameter] : target->Parameters().Leaves())
    EXPECT_FALSE(parameter.grad().defined());
}

TEST_P(SacLossTest, TheTargetEntropyIsMinusTheElementsUnlessGiven) {
  EXPECT_TRUE(
      Near(Loss({.gamma = 0.9, .target_entropy = kLogSize - 2}), Loss(), 1e-6));
  EXPECT_TRUE(Near(Loss({.target_entropy = kLogSize - 3})["loss_alpha"],
                   Loss()["loss_alpha"].add(log_alpha), 1e-6));
  const TensorDict normalized =
      Loss({.target_entropy = -2, .normalize_entropy = true});
  EXPECT_TRUE(Near(normalized["loss_alpha"], Loss()["loss_alpha"], 1e-6));
  EXPECT_TRUE(
      Near(normalized["entropy"], Loss()["entropy"].sub(kLogSize), 1e-6));
}

// Float32 goes through the kernels.
INSTANTIATE_TEST_SUITE_P(Dtypes, SacLossTest,
                         testing::Values(at::kDouble, at::kFloat));

}  // namespace
}  // namespace tandem
