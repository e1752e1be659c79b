#include "tandem/modules/lazy.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <torch/nn/modules/batchnorm.h>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

namespace nn = torch::nn;
using at::Tensor;
using test::Equal;
using testing::ElementsAre;

TensorDict Input() {
  at::manual_seed(7);
  return {{{"x", at::randn({3, 4})},
           {"is_init", test::Bools({0, 1, 0}).view({3, 1})}},
          {3}};
}

ModulePtr Lazy(const ModuleOptions& options = {}) {
  return Sequential(
      {WrapLazy(
           [](const TensorDict& in) {
             return nn::BatchNorm1d(in["x"].size(-1));
           },
           {"x"}, {"normal"}, options),
       Gru({.hidden_size = 2, .in_key = "normal", .out_key = "y"})});
}

TEST(Lazy, TakesItsSizeDeviceAndDtypeFromTheFirstInput) {
  const ModulePtr module = Lazy();
  EXPECT_FALSE(IsInitialized(*module));
  EXPECT_ERROR("has no weights yet", module->Parameters());
  EXPECT_ERROR("inside a function transform", Vmap([&](const TensorDict& row) {
                 return module->Forward(row);
               })(Input()));
  module->Forward(Input().To(at::kDouble).To(test::TestDevice(1)));
  const Tensor weight = module->Parameters()[{"1", "weight_ih_l0"}];
  EXPECT_THAT(weight.sizes(), ElementsAre(6, 4));
  EXPECT_EQ(weight.scalar_type(), at::kDouble);
  EXPECT_EQ(weight.device(), test::TestDevice(1));
  EXPECT_TRUE(weight.requires_grad() && weight.is_leaf());
}

TEST(Lazy, TakesItsSizeFromASpecAndChangesNothingElse) {
  const ModulePtr module = Lazy();
  const ModulePtr twin = module->Clone();
  EXPECT_ERROR(R"(without a spec for the input "x")", MakeFunctional(module));
  Initialize(*module, {{"x", Unbounded({4})}});
  EXPECT_EQ((module->Buffers()[{"0", "num_batches_tracked"}].item<int>()), 0);

  // Both train, and have the same weights whenever they were drawn.
  EXPECT_TRUE(Equal(module->Forward(Input()), twin->Forward(Input())));
  EXPECT_EQ((module->Buffers()[{"0", "num_batches_tracked"}].item<int>()), 1);
  EXPECT_EQ(MakeFunctional(Lazy({.input_spec = Unbounded({4})}))
                .module->parameter_count(),
            6);
}

}  // namespace
}  // namespace tandem
