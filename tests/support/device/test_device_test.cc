#include "tandem/tests/support/device/test_device.h"

#include <ATen/ops/cat.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include <functional>
#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/accelerator/accelerator.h"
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

TEST(TestDeviceDeathTest, ItsMemoryCannotBeReadFromTheHost) {
  const at::Tensor x = Counting({3}).to(TestDevice(0));
  const volatile float* first = x.const_data_ptr<float>();
  EXPECT_DEATH(static_cast<void>(*first + 1), "");
}

TEST(TestDevice, CountsLaunchesCopiesAndWaits) {
  const at::Tensor x = Counting({3}).to(TestDevice(0));
  const auto costs = [](const std::function<void()>& work) {
    const DeviceCounts before = Counts();
    work();
    const DeviceCounts spent = Counts() - before;
    return std::vector{spent.launches, spent.copies, spent.waits};
  };
  using testing::ElementsAre;
  EXPECT_THAT(costs([&] { x.sin().view({1, 3}).neg(); }), ElementsAre(2, 0, 0));
  EXPECT_THAT(costs([&] { x.cpu(); }), ElementsAre(0, 1, 1));
  EXPECT_THAT(costs([&] { x.copy_(Counting({3})); }), ElementsAre(0, 1, 1));
  EXPECT_THAT(costs([&] { x.copy_(Counting({3}).pin_memory(), true); }),
              ElementsAre(0, 1, 0));
  EXPECT_THAT(costs([&] { x[0].item(); }), ElementsAre(1, 0, 1));
  EXPECT_THAT(costs([&] { x.nonzero(); }), ElementsAre(1, 0, 1));
  EXPECT_GT(costs([&] { x.index({x.gt(0)}); }).back(), 0);
  EXPECT_EQ(costs([&] { x.index({x.to(at::kLong)}); }).back(), 0);
}

struct TestGraph : testing::Test {
  void Capture(const std::function<void()>& work) {
    const c10::StreamGuard aside(c10::impl::VirtualGuardImpl(x.device().type())
                                     .getStreamFromGlobalPool(x.device()));
    graph = internal::AcceleratorOf(x.device())->NewGraph();
    graph->Capture(work);
  }

  at::Tensor x = Floats({1, 2}).to(TestDevice(0));
  std::unique_ptr<internal::Graph> graph;
};

TEST_F(TestGraph, RunsOnlyWhenReplayedAndFreezesHostScalars) {
  const at::Tensor factor = Floats({3}).squeeze();
  at::Tensor y;
  Capture([&] { y = x.mul_(factor).add(1); });
  EXPECT_TRUE(Equal(x, Floats({1, 2})));
  factor.fill_(100);
  const DeviceCounts before = Counts();
  graph->Replay();
  graph->Replay();
  EXPECT_EQ((Counts() - before).launches, 2);
  EXPECT_TRUE(Equal(x, Floats({9, 18})));
  EXPECT_TRUE(Equal(y, Floats({10, 19})));
}

TEST_F(TestGraph, RefusesWhatCudaDoes) {
  EXPECT_ERROR("waits for the device", Capture([&] { x.sum().item(); }));
  EXPECT_ERROR("a copy from the host",
               Capture([&] { x.copy_(Floats({0, 0})); }));
  EXPECT_ERROR("the default stream", graph->Capture([] {}));
  Capture([&] { x.neg(); });
  x.reset();
  EXPECT_ERROR("has been freed", graph->Replay());
}

}  // namespace
}  // namespace tandem::test
