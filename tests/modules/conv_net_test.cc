#include "tandem/modules/conv_net.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>

#include <vector>

#include "absl/cleanup/cleanup.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/fused/conv_node.h"
#include "tandem/modules/mlp.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using testing::ElementsAre;

TEST(ConvNet, IsItsLayersForAnyBatchDims) {
  ConvNet net({2, 7, 5},
              {.layers = {{.channels = 3, .stride = 2, .padding = 1}},
               .dense = {4},
               .activation = Activation::kTanh});
  const std::vector<at::Tensor> p = net->parameters();
  const at::Tensor images = at::randint(256, {6, 2, 7, 5}, at::kByte);
  const at::Tensor expected =
      at::linear(
          at::conv2d(images.div(255), p[0], p[1], 2, 1).tanh().flatten(1), p[2],
          p[3])
          .tanh();
  EXPECT_TRUE(test::Near(net->forward(images.view({2, 3, 2, 7, 5})),
                         expected.view({2, 3, 4}), 1e-6));
  EXPECT_TRUE(test::Near(net->forward(images[1].div(255)), expected[1], 1e-6));
  EXPECT_ERROR("takes images of shape [2, 7, 5]",
               net->forward(images.movedim(1, -1)));
}

// The output, and the gradients of the first and second order.
std::vector<at::Tensor> Derivatives(ConvNet& net, const at::Tensor& images) {
  std::vector<at::Tensor> sources = net->parameters();
  if (images.requires_grad()) sources.push_back(images);
  const at::Tensor output = net->forward(images);
  const at::Tensor loss = output.sub(0.1).square().sum();
  std::vector<at::Tensor> all =
      torch::autograd::grad({loss}, sources, {}, /*retain_graph=*/true);
  const at::Tensor slope = torch::autograd::grad({loss}, {sources[0]}, {}, true,
                                                 /*create_graph=*/true)[0];
  all.push_back(torch::autograd::grad({slope.square().sum()}, {sources[0]})[0]);
  all.push_back(output);
  return all;
}

TEST(ConvNet, GivesInTheKernelsWhatAtenGives) {
  const absl::Cleanup restore = [threads = at::get_num_threads()] {
    at::set_num_threads(threads);
  };
  at::set_num_threads(3);
  at::manual_seed(0);
  const std::vector<ConvNetOptions> forms = {
      {.layers = {{.channels = 16, .kernel = 8, .stride = 4},
                  {.channels = 16, .kernel = 2}}},
      {.layers = {{.channels = 3, .kernel = 9, .stride = 2, .padding = 2},
                  {.channels = 5, .kernel = 1, .stride = 3}}},
      {.layers = {{.channels = 9, .padding = 1},
                  {.channels = 1, .kernel = 4, .stride = 2}},
       .activation = Activation::kTanh}};
  for (const ConvNetOptions& form : forms) {
    ConvNet net({3, 13, 22}, form);
    const at::Tensor bytes = at::randint(256, {23, 3, 13, 22}, at::kByte);
    for (const at::Tensor& images :
         {bytes, bytes[0], bytes.div(255).requires_grad_()}) {
      std::vector<at::Tensor> expected;
      test::WithoutKernels([&] { expected = Derivatives(net, images); });
      test::OnEveryInstructionSet([&] {
        const std::vector<at::Tensor> actual = Derivatives(net, images);
        for (size_t i = 0; i < actual.size(); ++i) {
          EXPECT_TRUE(test::Near(actual[i], expected[i],
                                 1e-5 * expected[i].abs().max().item<double>()))
              << i;
        }
      });
    }
  }
}

TEST(ConvNet, RunsItsConvolutionsInTheKernels) {
  const auto node = [] {
    return internal::Convolve(
               {.weight = at::zeros({2, 1, 3, 3}).requires_grad_(),
                .bias = at::zeros({2})},
               at::zeros({1, 1, 3, 3}))
        .grad_fn()
        ->name();
  };
  EXPECT_EQ(node(), "FusedConvolutionBackward");
  test::WithoutKernels([&] { EXPECT_NE(node(), "FusedConvolutionBackward"); });
}

TEST(ConvNet, HasResidualStages) {
  ConvNet net({2, 7, 5}, {.layers = {{.channels = 3, .stride = 2}},
                          .activation = Activation::kElu,
                          .residual = true});
  const std::vector<at::Tensor> p = net->parameters();
  const auto conv = [&](const at::Tensor& x, size_t layer) {
    return at::conv2d(x, p[2 * layer], p[2 * layer + 1], 1, 1);
  };
  const at::Tensor images = at::randint(256, {6, 2, 7, 5}, at::kByte);
  at::Tensor x = at::max_pool2d(conv(images.div(255), 0), 3, 2, 1);
  for (const size_t first : {1, 3})
    x = x.add(conv(at::elu(conv(at::elu(x), first)), first + 1));
  EXPECT_TRUE(test::Near(net->forward(images), at::elu(x).flatten(1), 1e-6));
  EXPECT_EQ(net->outputs(), 3 * 4 * 3);
}

TEST(ConvNet, NormalisesOverTheChannelsOfEachPixel) {
  ConvNet net({2, 4, 4}, {.layers = {{.channels = 5}}, .layer_norm = true});
  const std::vector<at::Tensor> p = net->parameters();
  const at::Tensor images = at::randint(256, {6, 2, 4, 4}).to(at::kFloat);
  const at::Tensor x = at::conv2d(images, p[0], p[1]);
  const at::Tensor centred = x.sub(x.mean(1, /*keepdim=*/true));
  const at::Tensor output = net->forward(images);
  EXPECT_TRUE(
      test::Near(output,
                 centred.div(centred.square().mean(1, /*keepdim=*/true).sqrt())
                     .relu()
                     .flatten(1),
                 1e-4));
  output.sum().backward();
  EXPECT_TRUE(p[2].grad().any().item<bool>());
}

TEST(ConvNet, HasTheNatureDqnPreset) {
  ConvNet net({4, 84, 84}, NatureDqn());
  int64_t weights = 0;
  for (const at::Tensor& parameter : net->parameters())
    weights += parameter.numel();
  EXPECT_EQ(weights, 1'684'128);
  EXPECT_THAT(net->forward(at::zeros({2, 4, 84, 84})).sizes(),
              ElementsAre(2, net->outputs()));
  EXPECT_EQ(net->outputs(), 512);
  EXPECT_ERROR("channels first", ConvNet({84, 84, 4}, NatureDqn()));
}

}  // namespace
}  // namespace tandem
