#include "tandem/accelerator/transfer.h"

#include <ATen/ops/arange.h>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/support/device/test_device.h"

namespace tandem::internal {
namespace {

TEST(Transfers, KeepNestedBatchSizesAndNonTensors) {
  const TensorDict agents({{"view", at::arange(24).view({2, 3, 4})}}, {2, 3});
  const TensorDict data({{"task", NonTensor("lift")},
                         {"agents", agents},
                         {"step", at::arange(2)}},
                        {2});
  const TensorDict there = SentTo(data, test::TestDevice(0));
  EXPECT_FALSE((there[{"agents", "view"}].is_cpu()));
  EXPECT_THAT(there.GetNested("agents").batch_size(),
              testing::ElementsAre(2, 3));
  EXPECT_TRUE(AllEqual(SentTo(there, at::kCPU), data));
}

}  // namespace
}  // namespace tandem::internal
