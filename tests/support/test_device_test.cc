#include "tandem/tests/support/test_device.h"

#include <ATen/ops/cat.h>

#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

TEST(TestDevice, KeepsItsIndexThroughOperators) {
  for (const int index : {0, 1}) {
    const at::Tensor x = Counting({2, 3}).to(TestDevice(index));
    const at::Tensor y = x.t().matmul(x).add(1).select(0, 1);
    EXPECT_EQ(y.device(), TestDevice(index));
    EXPECT_TRUE(Equal(y, Floats({13, 18, 23})));
  }
}

TEST(TestDevice, RefusesToMixDevices) {
  const at::Tensor x = Counting({3}).to(TestDevice(0));
  EXPECT_ERROR("test:0 and test:1", x.add(x.to(TestDevice(1))));
  EXPECT_ERROR("test:0 and cpu", x.add(x.cpu()));
  EXPECT_ERROR("test:0 and cpu", at::cat({x, x.cpu()}));
  EXPECT_ERROR("no device test:2", x.to(TestDevice(2)));
}

TEST(TestDevice, CarriesGradientsBack) {
  const at::Tensor x = Counting({3}).requires_grad_();
  x.to(TestDevice(1)).square().sum().backward();
  EXPECT_TRUE(Equal(x.grad(), Floats({0, 2, 4})));
}

}  // namespace
}  // namespace tandem::test
