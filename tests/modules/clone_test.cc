#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>

#include <memory>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/members.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

namespace nn = torch::nn;
using at::Tensor;
using test::Equal;
using test::KeysIn;
using testing::ElementsAre;

struct Unregistered : nn::Module {
  TANDEM_MEMBERS(layer, all);
  Tensor forward(const Tensor& x) { return all->forward(x); }
  nn::Linear layer = register_module("layer", nn::Linear(4, 4));
  nn::Sequential all{layer};
};

struct Derived : nn::LinearImpl {
  Derived() : LinearImpl(4, 4) {}
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  Tensor forward(const Tensor& x) { return LinearImpl::forward(x).mul(gain); }
  double gain = 2;
};

TensorDict Input() {
  at::manual_seed(7);
  return {{{"x", at::randn({3, 4})}, {"index", test::Longs({1, 0, 1})}}, {3}};
}

TEST(Clone, KeepsWhatIsSharedOrFrozen) {
  const nn::Linear shared(4, 4);
  shared->bias.set_requires_grad(false);
  const ModulePtr original =
      Sequential({Wrap(nn::Sequential(shared, shared), {"x"}, {"y"}),
                  Wrap(shared, {"y"}, {"y"})});
  const ModulePtr clone = original->Clone();
  EXPECT_THAT(KeysIn(clone->Parameters()),
              ElementsAre("0/0/bias", "0/0/weight"));
  EXPECT_FALSE((clone->Parameters()[{"0", "0", "bias"}].requires_grad()));
  for (const ModulePtr& module : {original, clone})
    module->Forward(Input())["y"].sum().backward();
  EXPECT_TRUE(Equal(clone->Parameters()[{"0", "0", "weight"}].grad(),
                    shared->weight.grad()));
}

TEST(Clone, KeepsATieByAssignmentAndLeavesAPretrainedTableAlone) {
  nn::Embedding table = nn::Embedding::from_pretrained(at::randn({4, 4}));
  const void* memory = table->weight.data_ptr();
  nn::Linear decoder(4, 4);
  decoder->weight = table->weight;
  const ModulePtr original =
      Sequential({Wrap(table, {"index"}, {"y"}), Wrap(decoder, {"y"}, {"y"})});
  const Functional f = MakeFunctional(original);
  EXPECT_FALSE(table->weight.requires_grad());
  EXPECT_EQ(table->weight.data_ptr(), memory);

  table->weight.mul_(2);
  EXPECT_FALSE(Equal(f.parameters, original->Parameters()));
  EXPECT_TRUE(Equal(f.module->Call(Input(), original->Parameters())["y"],
                    original->Forward(Input())["y"]));
}

TEST(Clone, RefusesWhatWouldBeSharedOrCutShort) {
  EXPECT_ERROR("that is not registered",
               Wrap(std::make_shared<Unregistered>(), {"x"}, {"y"})->Clone());
  EXPECT_ERROR("Derived; list its",
               Wrap(std::make_shared<Derived>(), {"x"}, {"y"})->Clone());
  EXPECT_ERROR(
      "Derived; list its",
      Wrap(nn::Sequential(std::make_shared<Derived>()), {"x"}, {"y"})->Clone());
}

}  // namespace
}  // namespace tandem
