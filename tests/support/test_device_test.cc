#include "tandem/tests/support/test_device.h"

#include <ATen/ops/cat.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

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

TEST(TestDevice, ACopyThatDoesNotBlockIsCompleteOnlyAfterASynchronisation) {
  const c10::impl::VirtualGuardImpl devices(TestDevice(0).type());
  const at::Tensor source = Floats({1, 2}).pin_memory();
  c10::Event copied(TestDevice(0).type());
  at::Tensor there;
  {
    const c10::StreamGuard aside(
        devices.getStreamFromGlobalPool(TestDevice(0)));
    there = source.to(TestDevice(0), at::kFloat, /*non_blocking=*/true);
    copied.record(aside.current_stream());
  }
  EXPECT_FALSE(copied.query());
  EXPECT_TRUE(Equal(there, Floats({0, 0})));
  copied.block(devices.getStream(TestDevice(0)));
  EXPECT_TRUE(Equal(there, source));

  const at::Tensor back =
      Floats({5, 5}).pin_memory().copy_(there, /*non_blocking=*/true);
  EXPECT_FALSE(Equal(back, source));
  devices.getStream(TestDevice(0)).synchronize();
  EXPECT_TRUE(Equal(back, source));
}

}  // namespace
}  // namespace tandem::test
