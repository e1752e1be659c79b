// The operators that Tandem replaces inside a transform, against libtorch's own
// outside one.

#include <ATen/Context.h>
#include <ATen/core/Reduction.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv3d.h>
#include <ATen/ops/conv_transpose2d.h>
#include <ATen/ops/conv_transpose3d.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/gru.h>
#include <ATen/ops/gru_cell.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/lstm.h>
#include <ATen/ops/lstm_cell.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/smooth_l1_loss.h>
#include <ATen/ops/stack.h>
#include <c10/util/Exception.h>
#include <torch/csrc/autograd/autograd.h>

#include <functional>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/modules/func/grad.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Near;
using Function = std::function<Tensor(const Tensor&)>;

Tensor Draw(at::IntArrayRef shape) { return at::randn(shape, at::kDouble); }

// libtorch warns when it maps an operator by a loop.
class NoWarnings final : public c10::WarningHandler {
  void process(const c10::Warning& warning) override {
    ADD_FAILURE() << warning.msg();
  }
};

// Value, gradient and Hessian-vector product, all mapped.
void ExpectSameInside(const Function& function, at::IntArrayRef shape) {
  NoWarnings handler;
  const c10::WarningUtils::WarningHandlerGuard guard(&handler);
  const Tensor points = at::stack({Draw(shape), Draw(shape)});
  const Tensor direction = Draw(shape);
  const Function loss = [&](const Tensor& x) {
    return function(x).sin().sum();
  };
  const Tensor values = Vmap(function)(points);
  const auto [gradients, products] = Vmap(
      [&](const Tensor& x) { return Jvp(Grad(loss), x, direction); })(points);

  for (int i = 0; i < 2; ++i) {
    const Tensor x = points[i].clone().requires_grad_();
    const Tensor gradient =
        torch::autograd::grad({loss(x)}, {x}, {}, true, true)[0];
    EXPECT_TRUE(Near(values[i], function(x), 1e-10));
    EXPECT_TRUE(Near(gradients[i], gradient, 1e-10));
    EXPECT_TRUE(Near(products[i],
                     torch::autograd::grad({gradient}, {x}, {direction})[0],
                     1e-9));
  }
}

TEST(Rules, Losses) {
  at::manual_seed(0);
  const Tensor target = Draw({4, 3});
  const Tensor labels = test::Longs({2, 0, 1, 2});
  const Tensor weights = Draw({3}).exp();
  for (const int64_t reduction :
       {at::Reduction::None, at::Reduction::Mean, at::Reduction::Sum}) {
    ExpectSameInside(
        [&](const Tensor& x) { return at::mse_loss(x, target, reduction); },
        {4, 3});
    ExpectSameInside(
        [&](const Tensor& x) {
          return at::huber_loss(x, target, reduction, 0.7);
        },
        {4, 3});
    ExpectSameInside(
        [&](const Tensor& x) {
          return at::smooth_l1_loss(x, target, reduction, 0.7);
        },
        {4, 3});
    ExpectSameInside(
        [&](const Tensor& x) {
          return at::cross_entropy_loss(x, labels, weights, reduction, 1);
        },
        {4, 3});
    ExpectSameInside(
        [&](const Tensor& x) {
          return at::cross_entropy_loss(x, labels[0], {}, reduction);
        },
        {3});
  }
}

TEST(Rules, SoftmaxAndLayerNorm) {
  at::manual_seed(0);
  const Tensor weight = Draw({4, 3});
  ExpectSameInside([](const Tensor& x) { return x.softmax(0); }, {4, 3});
  ExpectSameInside(
      [&](const Tensor& x) {
        return at::layer_norm(x, {4, 3}, weight, weight.neg());
      },
      {2, 4, 3});
  ExpectSameInside([](const Tensor& x) { return at::layer_norm(x, {3}); },
                   {4, 3});
}

TEST(Rules, ConvolutionsWithOneStrideForAllDims) {
  at::manual_seed(0);
  const Tensor image = Draw({1, 2, 3, 3});
  const Tensor volume = Draw({1, 2, 3, 3, 3});
  const auto bias = [](const Tensor& weight) {
    return weight.flatten(1).sum(1);
  };
  ExpectSameInside(
      [&](const Tensor& w) { return at::conv2d(image, w, bias(w)); },
      {2, 2, 2, 2});
  ExpectSameInside(
      [&](const Tensor& w) {
        return at::conv_transpose2d(image, w, bias(w), 2);
      },
      {2, 2, 2, 2});
  ExpectSameInside(
      [&](const Tensor& w) { return at::conv3d(volume, w, bias(w)); },
      {2, 2, 2, 2, 2});
  ExpectSameInside(
      [&](const Tensor& w) { return at::conv_transpose3d(volume, w, bias(w)); },
      {2, 2, 2, 2, 2});
}

TEST(Rules, Cells) {
  at::manual_seed(0);
  const Tensor state = Draw({2, 3});
  const Tensor weight = Draw({12, 3});
  const Tensor bias = Draw({12});
  ExpectSameInside(
      [&](const Tensor& x) {
        return at::gru_cell(x, state, weight.slice(0, 3), weight.slice(0, 0, 9),
                            bias.slice(0, 3), bias.slice(0, 0, 9));
      },
      {2, 3});
  ExpectSameInside(
      [&](const Tensor& x) {
        const auto [hidden, cell] =
            at::lstm_cell(x, {state, state.neg()}, weight, weight.flip(0));
        return at::cat({hidden, cell});
      },
      {2, 3});
}

// Of two layers with 3 inputs and 4 hidden units, of which `outputs` are handed
// on.
std::vector<Tensor> Weights(int64_t gates, int64_t directions, bool bias,
                            int64_t outputs) {
  std::vector<Tensor> weights;
  for (int64_t sweep = 0; sweep < 2 * directions; ++sweep) {
    weights.insert(
        weights.end(),
        {Draw({gates * 4, sweep < directions ? 3 : directions * outputs}),
         Draw({gates * 4, outputs})});
    if (bias)
      weights.insert(weights.end(), {Draw({gates * 4}), Draw({gates * 4})});
    if (outputs != 4) weights.push_back(Draw({outputs, 4}));
  }
  return weights;
}

TEST(Rules, Sequences) {
  at::manual_seed(0);
  for (int flags = 0; flags < 8; ++flags) {
    SCOPED_TRACE(flags);
    const bool bias = (flags & 1) != 0;
    const bool both = (flags & 2) != 0;
    const bool batch_first = (flags & 4) != 0;
    const int64_t directions = both ? 2 : 1;
    const int64_t projected = batch_first ? 2 : 4;
    const Tensor state = Draw({2 * directions, batch_first ? 3 : 2, 4});
    const std::vector<Tensor> gru = Weights(3, directions, bias, 4);
    const std::vector<Tensor> lstm = Weights(4, directions, bias, projected);
    ExpectSameInside(
        [&](const Tensor& x) {
          const auto [a, b] =
              at::gru(x, state, gru, bias, 2, 0.5, false, both, batch_first);
          const auto [c, d, e] =
              at::lstm(x, {state.slice(2, 0, projected), state}, lstm, bias, 2,
                       0, true, both, batch_first);
          return at::cat({a.flatten(), b.flatten(), c.flatten(), d.flatten(),
                          e.flatten()});
        },
        {3, 2, 3});
  }
}

}  // namespace
}  // namespace tandem
