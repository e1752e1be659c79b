#include <ATen/Context.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>

#include <cstdint>
#include <utility>

#include "gtest/gtest.h"
#include "tandem/modules/recurrent.h"
#include "tandem/objectives/core/flat_parameters.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Near;
using test::TestDevice;

// Its outputs, and the gradients of its weights and inputs.
TensorDict Results(TensorDictModule& module, const TensorDict& given,
                   TimeMode time) {
  const TensorDict inputs =
      given.To(module.device()).Apply([](const at::Tensor& leaf) {
        return leaf.detach().set_requires_grad(leaf.is_floating_point());
      });
  const TensorDict outputs =
      module.Forward(inputs.ShallowCopy(), {.time = time})
          .Select(module.out_keys());
  at::Tensor loss = at::zeros({}, module.device());
  for (const auto& [key, output] : outputs.Leaves())
    loss = loss.add(output.sin().sum());
  loss.backward();
  TensorDict all = TensorDict().Set("outputs", outputs);
  for (const TensorDict& part : {inputs, module.Parameters()}) {
    for (const auto& [key, leaf] : part.Leaves()) {
      if (leaf.requires_grad()) all.Set(Key("gradients") / key, leaf.grad());
    }
  }
  return all;
}

TEST(CudnnLayer, GivesWhatSteppingDoesWithAnyRestartsAndNoWait) {
  at::manual_seed(0);
  for (const auto make : {Gru, Lstm}) {
    for (const auto [steps, restarts] :
         {std::pair{1, 0.5}, {7, 0.0}, {7, 0.3}, {6, 1.0}}) {
      const ModulePtr module = make(
          {.input_size = 3, .hidden_size = 5, .layers = 2, .bias = steps != 6});
      TensorDict data({{"observation", at::randn({2, 2, steps, 3})},
                       {"is_init", at::rand({2, 2, steps, 1}).lt(restarts)}},
                      {2, 2, steps});
      for (const auto& [key, spec] : module->state_spec().Leaves())
        data.Set(key, at::randn({2, 2, steps, 2, 5}));
      for (const TimeMode time : {TimeMode::kStep, TimeMode::kSequence}) {
        const ModulePtr there = module->Clone();
        there->To(TestDevice(0));
        EXPECT_TRUE(Near(Results(*there, data, time),
                         Results(*module->Clone(), data, time), 2e-5, 1e-5))
            << module->name() << steps;
        const TensorDict inputs = data.To(TestDevice(0));
        const int64_t waits = test::Counts().waits;
        there->Forward(inputs, {.time = time});
        EXPECT_EQ(test::Counts().waits, waits);
      }
    }
  }
}

TEST(CudnnLayer, AnOptimiserLeavesWeightsThatShareAStorageInTheirLayout) {
  const at::Tensor packed = test::Counting({10}).to(TestDevice(0));
  const auto parameter = [](const at::Tensor& values) {
    return values.tensor_data().requires_grad_();
  };
  const TensorDict parameters(
      {{"other", parameter(test::Counting({3}).to(TestDevice(0)))},
       {"bias", parameter(packed.slice(0, 6))},
       {"weight", parameter(packed.slice(0, 0, 6).view({2, 3}))}},
      {});
  const internal::FlatParameters flat(parameters);
  flat.Values().add_(1);
  EXPECT_EQ(parameters["weight"].storage_offset(), 0);
  EXPECT_EQ(parameters["bias"].storage_offset(), 6);
  EXPECT_TRUE(parameters["bias"].is_alias_of(parameters["weight"]));
  EXPECT_TRUE(test::Equal(parameters["bias"], test::Floats({7, 8, 9, 10})));
  EXPECT_TRUE(test::Equal(flat.ByKey(flat.Values()), parameters));
}

}  // namespace
}  // namespace tandem
