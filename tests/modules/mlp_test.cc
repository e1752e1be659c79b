#include "tandem/modules/mlp.h"

#include <ATen/Parallel.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/func/grad.h"
#include "tandem/modules/func/jacobian.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Near;

// The kernels' stated tolerance, as a share of a tensor's greatest magnitude.
constexpr double kTolerance = 1e-5;

bool UsedKernels(const at::Tensor& output) {
  return output.grad_fn()->name() == "MlpBackward";
}

// The output, and the gradients of the input and of each parameter.
std::vector<at::Tensor> Pass(Mlp& mlp, const at::Tensor& input,
                             const at::Tensor& gradient) {
  std::vector<at::Tensor> sources = mlp->parameters();
  sources.push_back(input.detach().requires_grad_());
  const at::Tensor output = mlp->forward(sources.back());
  std::vector<at::Tensor> results =
      torch::autograd::grad({output}, sources, {gradient});
  results.push_back(output);
  return results;
}

void ExpectKernelsMatchAten(Mlp& mlp, const at::Tensor& input,
                            const at::Tensor& gradient,
                            test::Nan nan = test::Nan::kFails) {
  std::vector<at::Tensor> expected;
  test::WithoutKernels([&] { expected = Pass(mlp, input, gradient); });
  ASSERT_FALSE(UsedKernels(expected.back()));
  test::OnEveryInstructionSet([&] {
    const std::vector<at::Tensor> actual = Pass(mlp, input, gradient);
    ASSERT_TRUE(UsedKernels(actual.back()));
    for (size_t i = 0; i < actual.size(); ++i) {
      const auto scale =
          expected[i].nan_to_num(0, 0, 0).abs().max().item<double>();
      EXPECT_TRUE(Near(actual[i], expected[i], kTolerance * scale, 0, nan))
          << "result " << i;
    }
  });
}

TEST(Mlp, KernelsMatchAtenForAnyWidthsAndRows) {
  struct Case {
    int64_t inputs;
    std::vector<int64_t> hidden;
    int64_t outputs;
  };
  at::manual_seed(0);
  for (const Case& net : {Case{1, {}, 1}, Case{4, {64, 64}, 2}, Case{3, {1}, 5},
                          Case{17, {33, 7, 65}, 19}, Case{70, {100}, 81}}) {
    for (const Activation activation : {Activation::kTanh, Activation::kRelu}) {
      Mlp mlp(net.inputs, net.hidden, net.outputs, {.activation = activation});
      for (const int64_t rows : {1, 2, 3, 5, 7, 11, 47, 48, 49, 301}) {
        SCOPED_TRACE(c10::str(net.inputs, " inputs, ", rows, " rows"));
        ExpectKernelsMatchAten(mlp, at::randn({rows, net.inputs}),
                               at::randn({rows, net.outputs}));
      }
    }
  }
}

TEST(Mlp, KernelsMatchAtenForEveryActivationWithAndWithoutLayerNorm) {
  at::manual_seed(0);
  for (const Activation activation :
       {Activation::kTanh, Activation::kRelu, Activation::kElu,
        Activation::kSilu, Activation::kGelu}) {
    for (const int kind : {1, 2, 3}) {
      Mlp mlp(5, {64, 19}, 9,
              {.activation = activation,
               .layer_norm = (kind & 1) != 0,
               .activate_output = (kind & 2) != 0});
      for (const at::Tensor& parameter : mlp->parameters())
        parameter.detach().add_(at::randn(parameter.sizes()), 0.1);
      for (const int64_t rows : {1, 7, 150}) {
        SCOPED_TRACE(c10::str(*mlp, " of kind ", kind, ", ", rows, " rows"));
        ExpectKernelsMatchAten(mlp, at::randn({rows, 5}), at::randn({rows, 9}));
      }
    }
  }
}

TEST(Mlp, NanAndInfinitySpreadAsInAten) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  for (const Activation activation : {Activation::kTanh, Activation::kRelu}) {
    for (const double bad :
         {std::numeric_limits<double>::quiet_NaN(), kInf, -kInf}) {
      // In the input, the gradient, or one of the six parameters.
      for (size_t place = 0; place < 8; ++place) {
        SCOPED_TRACE(c10::str(bad, " in place ", place));
        at::manual_seed(0);
        Mlp mlp(3, {5, 19}, 2, {.activation = activation});
        std::vector<at::Tensor> places = mlp->parameters();
        places.insert(places.begin(), {at::randn({7, 3}), at::randn({7, 2})});
        places[place].detach().view(-1)[1] = bad;
        ExpectKernelsMatchAten(mlp, places[0], places[1],
                               test::Nan::kMatchesNan);
      }
    }
  }
}

TEST(Mlp, TakesAnyBatchShapeAndStrides) {
  Mlp mlp(4, {9}, 2);
  ExpectKernelsMatchAten(mlp, at::randn({4, 3, 5}).permute({2, 1, 0}),
                         at::ones({1}).expand({5, 3, 2}));
  ExpectKernelsMatchAten(mlp, at::randn({4}), at::randn({2}));
  EXPECT_THAT(mlp->forward(at::zeros({0, 4})).sizes(),
              testing::ElementsAre(0, 2));
  EXPECT_ERROR("takes 4 features in the last dim",
               mlp->forward(at::zeros({4, 3})));
}

TEST(Mlp, ARowDependsOnNeitherItsNeighboursNorItsAlignment) {
  Mlp mlp(5, {33}, 3);
  const at::Tensor input = at::randn({100, 5});
  test::OnEveryInstructionSet([&] {
    EXPECT_TRUE(Equal(mlp->forward(input.slice(0, 51, 54)),
                      mlp->forward(input).slice(0, 51, 54)));
  });
}

TEST(Mlp, SeveralThreadsMatchAtenAndRepeat) {
  const int threads = at::get_num_threads();
  at::set_num_threads(3);
  Mlp mlp(4, {64, 63}, 2);
  const at::Tensor input = at::randn({1001, 4});
  const at::Tensor gradient = at::randn({1001, 2});
  ExpectKernelsMatchAten(mlp, input, gradient);
  EXPECT_TRUE(
      Equal(Pass(mlp, input, gradient)[2], Pass(mlp, input, gradient)[2]));
  at::set_num_threads(threads);
}

TEST(Mlp, HasSecondDerivativesAlsoOnItsOwnOutput) {
  Mlp mlp(3, {8}, 3);
  const at::Tensor input = at::randn({6, 3}).requires_grad_();
  const auto curvature = [&] {
    const at::Tensor weight = mlp->parameters().front();
    const at::Tensor output = mlp->forward(mlp->forward(input)).square().sum();
    const auto first =
        torch::autograd::grad({output}, {input, weight}, {}, true, true);
    return torch::autograd::grad({first[0].square().sum() + first[1].sum()},
                                 {weight})[0];
  };
  const at::Tensor actual = curvature();
  test::WithoutKernels(
      [&] { EXPECT_TRUE(Near(actual, curvature(), 1e-5, 1e-4)); });
}

TEST(Mlp, AStaleGraphIsAnError) {
  Mlp mlp(3, {8}, 1);
  const at::Tensor used = mlp->forward(at::randn({3}));
  used.backward();
  EXPECT_ERROR("a second time", used.backward());
  const at::Tensor stale = mlp->forward(at::randn({3}));
  mlp->parameters().front().detach().add_(1);
  EXPECT_ERROR("modified by an inplace operation", stale.backward());
}

TEST(Mlp, UsesAtenForOtherDtypesDevicesAndWideLayers) {
  Mlp mlp(4, {8}, 2);
  const at::Tensor input = at::randn({5, 4});
  const at::Tensor expected = mlp->forward(input);
  mlp->to(at::kDouble);
  EXPECT_TRUE(
      Near(mlp->forward(input.to(at::kDouble)).to(at::kFloat), expected, 1e-6));
  mlp->to(test::TestDevice(1), at::kFloat);
  const at::Tensor remote = mlp->forward(input.to(test::TestDevice(1)));
  EXPECT_EQ(remote.device(), test::TestDevice(1));
  EXPECT_TRUE(Near(remote, expected, 1e-6));
  EXPECT_FALSE(UsedKernels(Mlp(2048, {}, 2048)->forward(at::zeros({4, 2048}))));
}

TEST(Mlp, StartsOrthogonalOnRequest) {
  const auto parameters =
      Mlp(8, {8}, 2, {.orthogonal_gain = 0.5})->named_parameters();
  EXPECT_TRUE(Near(parameters["0.weight"].mm(parameters["0.weight"].t()),
                   at::eye(8).mul(2), 1e-5));
  EXPECT_TRUE(Near(parameters["1.weight"].mm(parameters["1.weight"].t()),
                   at::eye(2).mul(0.25), 1e-5));
  EXPECT_TRUE(Equal(parameters["1.bias"], at::zeros({2})));
  EXPECT_ERROR("layer 1 of an Mlp", Mlp(4, {8, 0}, 2));
}

TEST(Mlp, GivesWayToAtenUnderAnyTransformWithEqualResults) {
  at::manual_seed(0);
  Mlp mlp(3, {8}, 2);
  const auto network = [&](const at::Tensor& x) { return mlp->forward(x); };
  const auto loss = [&](const at::Tensor& x) {
    return network(x).square().sum();
  };
  const at::Tensor x = at::randn({5, 3}).requires_grad_();
  const at::Tensor direction = at::randn({5, 3});
  ASSERT_TRUE(UsedKernels(network(x)));
  const at::Tensor gradient =
      torch::autograd::grad({loss(x)}, {x}, {}, true, true)[0];
  const at::Tensor curvature =
      torch::autograd::grad({gradient}, {x}, {direction})[0];

  EXPECT_TRUE(Near(Vmap(mlp)(x), network(x), 1e-6));
  EXPECT_TRUE(Near(Jacrev(mlp)(x[0]).mv(direction[0]),
                   Jvp(mlp, x[0], direction[0]).second, 1e-6));
  EXPECT_TRUE(Near(Vmap(Grad(loss))(x), gradient, 1e-6));
  EXPECT_TRUE(Near(Jvp(Grad(loss), x, direction).second, curvature, 1e-6));
  EXPECT_TRUE(Near(Hessian(loss)(x[0]).mv(direction[0]), curvature[0], 1e-6));
}

}  // namespace
}  // namespace tandem
