#include "tandem/objectives/dqn_loss.h"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>

#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/modules/q_values.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Near;

constexpr int64_t kRows = 100;

// The values are inputs, so that their gradients can be compared.
TensorDict Batch() {
  at::manual_seed(0);
  const auto values = [] {
    return at::randn({kRows, 3}, at::kDouble).mul(2).requires_grad_();
  };
  return {{{"online", values()},
           {{"next", "online"}, values()},
           {{"next", "delayed"}, values()},
           {"action", at::randint(3, {kRows}, at::kLong)},
           {{"next", "reward"}, at::rand({kRows, 1}, at::kDouble)},
           {{"next", "terminated"}, at::rand({kRows, 1}).lt(0.2)},
           {{"next", "done"}, at::ones({kRows, 1}, at::kBool)}},
          {kRows}};
}

TensorDict Loss(const TensorDict& batch, const DqnLossOptions& options) {
  const auto network = [&](const Key& key) {
    return Sequential(
        {Wrap([](const at::Tensor& x) { return x; }, {key}, {"action_value"}),
         GreedyAction(3, {.mask = options.mask})});
  };
  return DqnLoss(*network("online"), *network("delayed"), batch, options);
}

at::Tensor NaiveErrors(const TensorDict& batch, const DqnLossOptions& options) {
  std::vector<at::Tensor> errors;
  for (int64_t i = 0; i < kRows; ++i) {
    const auto best =
        batch[{"next", options.double_q ? "online" : "delayed"}][i]
            .argmax()
            .item<int64_t>();
    const double steps = batch.Contains("steps_to_next_obs")
                             ? batch["steps_to_next_obs"][i].item<double>()
                             : 1;
    auto target = batch[{"next", "reward"}][i].item<double>();
    if (!batch[{"next", "terminated"}][i].item<bool>()) {
      target += std::pow(options.gamma, steps) *
                batch[{"next", "delayed"}][i][best].item<double>();
    }
    errors.push_back(batch["online"][i][batch["action"][i].item<int64_t>()] -
                     target);
  }
  return at::stack(errors);
}

TEST(DqnLoss, MatchesTheFormulaAndItsGradient) {
  for (const bool extras : {false, true}) {
    const DqnLossOptions options = {
        .gamma = 0.8, .double_q = extras, .huber = extras};
    TensorDict batch = Batch();
    if (extras) {
      batch.Set("weight", at::rand({kRows}, at::kDouble))
          .Set("steps_to_next_obs", at::randint(1, 4, {kRows, 1}, at::kLong));
    }
    const at::Tensor errors = NaiveErrors(batch, options);
    const at::Tensor expected =
        extras ? (batch["weight"] * at::where(errors.abs() < 1,
                                              errors.square() / 2,
                                              errors.abs() - 0.5))
                     .mean()
               : errors.square().mean();

    const TensorDict before = batch.Clone();
    const TensorDict terms = Loss(batch, options);
    EXPECT_TRUE(Near(terms["loss"], expected, 1e-12));
    EXPECT_TRUE(Near(terms["td_error"], errors.abs(), 1e-12));
    terms["loss"].backward();
    EXPECT_TRUE(Near(batch["online"].grad(),
                     torch::autograd::grad({expected}, {batch["online"]})[0],
                     1e-12));
    EXPECT_FALSE((batch[{"next", "online"}].grad().defined() ||
                  batch[{"next", "delayed"}].grad().defined()));
    EXPECT_TRUE(test::Equal(batch, before));
  }
}

TEST(DqnLoss, KeepsToTheMaskWhichMayBeEmptyAtTheEnd) {
  TensorDict masked = Batch();
  const at::Tensor last_only = test::Bools({0, 0, 1}).expand({kRows, 3});
  masked.Set("mask", last_only)
      .Set({"next", "mask"},
           last_only.logical_and(masked[{"next", "terminated"}].logical_not()));
  TensorDict steered = Batch();
  steered.Set({"next", "online"}, last_only.to(at::kDouble));
  EXPECT_TRUE(Near(Loss(masked, {.mask = "mask"}), Loss(steered, {}), 1e-12));
  masked.Set({"next", "mask"}, at::zeros({kRows, 3}, at::kBool));
  EXPECT_TRUE(Near(Loss(masked, {.mask = "mask"}), Loss(Batch(), {}), 1e-12));
}

TEST(DqnLoss, WorksOnAnyDevice) {
  EXPECT_TRUE(Near(Loss(Batch().To(test::TestDevice(1)), {}), Loss(Batch(), {}),
                   1e-12));
}

}  // namespace
}  // namespace tandem
