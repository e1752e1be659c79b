#include "tandem/objectives/target_network.h"

#include <torch/nn/modules/batchnorm.h>

#include "gtest/gtest.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/adam.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

TEST(TargetNetwork, FollowsItsSourceOnlyWhenTold) {
  const ModulePtr source = Wrap(torch::nn::BatchNorm1d(1), {"x"}, {"y"});
  TargetNetwork target(*source);
  // It moves the parameters into its buffer.
  const Adam adam(source->Parameters());
  source->Parameters()["weight"].detach().fill_(5);
  source->Buffers()["running_mean"].fill_(7);
  const at::Tensor weight = target.module().Parameters()["weight"];
  EXPECT_EQ(weight.item<double>(), 1);
  EXPECT_FALSE(weight.requires_grad() || target.module().training());
  EXPECT_TRUE(source->Parameters()["weight"].requires_grad() &&
              source->training());

  target.SoftUpdate(0.25);
  EXPECT_EQ(weight.item<double>(), 2);
  EXPECT_EQ(target.module().Buffers()["running_mean"].item<double>(), 7);
  target.HardUpdate();
  EXPECT_TRUE(test::Equal(Weights(target.module()), Weights(*source)));
  EXPECT_ERROR("tau must lie from 0 to 1", target.SoftUpdate(1.5));
}

}  // namespace
}  // namespace tandem
