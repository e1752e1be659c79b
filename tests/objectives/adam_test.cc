#include "tandem/objectives/adam.h"

#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <torch/nn/utils/clip_grad.h>
#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>

#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/base/bytes.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Floats;
using test::Near;

constexpr double kInf = std::numeric_limits<double>::infinity();

TensorDict Parameters(at::Device device = at::kCPU) {
  at::manual_seed(0);
  return TensorDict({{"a", at::randn({1})},
                     {"b", at::randn({7, 3})},
                     {"c", at::randn({2500})}},
                    {}, device)
      .Apply([](const at::Tensor& leaf) { return leaf.requires_grad_(); });
}

void Backward(const TensorDict& parameters) {
  for (const auto& [key, tensor] : parameters.Leaves())
    tensor.mul(3).sin().sum().backward();
}

// Takes steps with both optimisers. At the last, `poison` goes into one
// gradient.
void ExpectMatchesLibtorch(at::Device device, double max_norm, double poison) {
  const TensorDict ours = Parameters(device);
  const TensorDict theirs = Parameters();
  const std::vector<at::Tensor> listed = {theirs["a"], theirs["b"],
                                          theirs["c"]};
  Adam adam(ours, {.beta1 = 0.8,
                   .beta2 = 0.99,
                   .epsilon = 1e-5,
                   .max_grad_norm = max_norm});
  torch::optim::Adam reference(
      listed, torch::optim::AdamOptions(0.01).betas({0.8, 0.99}).eps(1e-5));
  const test::Nan nan =
      std::isfinite(poison) ? test::Nan::kFails : test::Nan::kMatchesNan;
  for (int step = 0; step < 10; ++step) {
    adam.ZeroGrad();
    reference.zero_grad();
    for (const TensorDict& parameters : {ours, theirs}) {
      Backward(parameters);
      if (step == 9) parameters["b"].grad()[2][1].fill_(poison);
    }
    const double norm = adam.Step(0.01);
    if (max_norm != kInf) {
      EXPECT_TRUE(
          Near(Floats({norm}),
               Floats({torch::nn::utils::clip_grad_norm_(listed, max_norm)}), 0,
               1e-5, nan));
    }
    reference.step();
  }
  EXPECT_TRUE(Near(ours, theirs, 1e-5, 0, nan));
}

TEST(Adam, MatchesLibtorchWithNanAndInfinityToo) {
  test::OnEveryPath([] {
    for (const double max_norm : {0.5, 1e4, kInf}) {
      for (const double poison :
           {0.0, kInf, std::numeric_limits<double>::quiet_NaN()}) {
        SCOPED_TRACE(c10::str("limit ", max_norm, ", poison ", poison));
        ExpectMatchesLibtorch(at::kCPU, max_norm, poison);
      }
    }
  });
}

TEST(Adam, WorksOnAnyDevice) {
  ExpectMatchesLibtorch(test::TestDevice(1), 0.5, 0);
}

void ExpectGroupsMatchAdamW(at::Device device) {
  using torch::optim::AdamWOptions;
  const TensorDict ours = Parameters(device);
  const TensorDict theirs = Parameters();
  Adam adam(ours, {.max_grad_norm = 0.5, .weight_decay = 0.3},
            {{.parameters = ours.Select({"b"}), .lr_scale = 3},
             {.parameters = ours.Select({"a", "b"}),
              .lr_scale = 0.5,
              .weight_decay = 2}});
  const auto group = [&](const char* key, double rate, double decay) {
    return torch::optim::OptimizerParamGroup(
        {theirs[key]},
        std::make_unique<AdamWOptions>(AdamWOptions(rate).weight_decay(decay)));
  };
  torch::optim::AdamW reference(
      {group("a", 0.005, 2), group("b", 0.03, 0), group("c", 0.01, 0.3)});
  for (int step = 0; step < 10; ++step) {
    adam.ZeroGrad();
    reference.zero_grad();
    Backward(ours);
    Backward(theirs);
    if (device.is_cpu()) {
      adam.Step(0.01);
    } else {
      internal::StepOnDevice(adam, internal::CountStep(adam, 0.01).To(device));
    }
    torch::nn::utils::clip_grad_norm_({theirs["a"], theirs["b"], theirs["c"]},
                                      0.5);
    reference.step();
  }
  EXPECT_TRUE(Near(ours, theirs, 1e-5, 0));
}

TEST(Adam, GroupsHaveTheirOwnRatesAndDecaysAsInAdamW) {
  test::OnEveryPath([] { ExpectGroupsMatchAdamW(at::kCPU); });
  ExpectGroupsMatchAdamW(test::TestDevice(1));
}

TEST(Adam, KeepsParametersAlignedInOneBuffer) {
  const TensorDict parameters = Parameters();
  const Adam adam(parameters);
  EXPECT_TRUE(Equal(parameters, Parameters()));
  for (const auto& [key, tensor] : parameters.Leaves()) {
    EXPECT_TRUE(tensor.is_alias_of(parameters["a"])) << key;
    EXPECT_EQ(
        reinterpret_cast<uintptr_t>(tensor.data_ptr()) % internal::kAlignment,
        0)
        << key;
  }
}

TEST(Adam, StepsASharedParameterOnceAndAFrozenOneNever) {
  const at::Tensor shared = Floats({1}).requires_grad_();
  const at::Tensor frozen = Floats({1});
  Adam adam({{{"a", shared}, {"b", shared}, {"frozen", frozen}}, {}});
  shared.mutable_grad().reset();  // As Module::zero_grad does.
  shared.mul(frozen).backward();
  EXPECT_EQ(adam.Step(0.25), 1);
  EXPECT_TRUE(Near(shared, Floats({0.75}), 1e-6));
  EXPECT_TRUE(Equal(frozen, Floats({1})));
}

TEST(Adam, MisuseIsAnError) {
  EXPECT_ERROR("no parameters", Adam(TensorDict()));
  EXPECT_ERROR("betas", Adam(Parameters(), {.beta2 = 1}));
  EXPECT_ERROR("share a dtype and a device",
               Adam(Parameters().Set(
                   "d", at::zeros({1}, at::kDouble).requires_grad_())));

  const TensorDict parameters = Parameters();
  Adam adam(parameters);
  const at::Tensor stale = parameters["a"].square();
  adam.Step(0.1);
  EXPECT_ERROR("modified by an inplace operation", stale.backward());
  parameters["b"].set_data(parameters["b"].detach().clone());
  EXPECT_ERROR(R"("b" was moved)", adam.Step(0.1));
}

TEST(Adam, GoesOnFromASaveAsIfNothingHadHappened) {
  const auto step = [](Adam& adam, const TensorDict& parameters) {
    adam.ZeroGrad();
    Backward(parameters);
    adam.Step(0.1);
  };
  const TensorDict first = Parameters();
  Adam adam(first);
  step(adam, first);
  const TensorDict second = first.Apply([](const at::Tensor& leaf) {
    return leaf.detach().clone().requires_grad_();
  });
  Adam successor(second);
  EXPECT_ERROR("does not fit the optimiser",
               successor.Load(adam.Save().Select({"steps"})));
  successor.Load(adam.Save());
  step(adam, first);
  step(successor, second);
  EXPECT_TRUE(Equal(second, first));
}

TEST(Adam, MomentsEndAtZeroRatherThanAsSubnormals) {
  const TensorDict parameters = Parameters();
  Adam adam(parameters, {.beta1 = 0.6, .beta2 = 0.6});
  Backward(parameters);
  for (int step = 0; step < 300; ++step) {
    adam.Step(0.01);
    adam.ZeroGrad();
  }
  EXPECT_FALSE((adam.Save()[{"mean", "c"}].any().item<bool>()));
  EXPECT_FALSE((adam.Save()[{"variance", "c"}].any().item<bool>()));
}

}  // namespace
}  // namespace tandem
