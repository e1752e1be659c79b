#include "tandem/tensordict/value_ops.h"

#include <cstdint>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/arithmetic.h"
#include "tandem/tensordict/consolidate.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/tensordict/samples.h"

namespace tandem {
namespace {

using test::Counting;
using test::Equal;
using test::Floats;
using test::Other;
using test::Sample;
using test::TestDevice;
using testing::ElementsAre;

TEST(Apply, PairsByKeyAndDropsUndefinedResults) {
  const TensorDict result =
      Apply({Sample(), Other()}, [](const Key& key, at::TensorList both) {
        return key == Key({"n", "b"}) ? at::Tensor() : both[0].maximum(both[1]);
      });
  EXPECT_THAT(test::KeysIn(result), ElementsAre("a"));
  EXPECT_TRUE(Equal(result["a"], Floats({10, 2})));
  EXPECT_ERROR(R"("n" is missing from part 1)",
               Sample() + Other().Select({"a"}));
  EXPECT_ERROR(R"("n" is missing from part 0)",
               Other().Select({"a"}) + Sample());
}

TEST(Memory, ContiguousAndPinned) {
  const TensorDict data({{"t", Counting({3, 2}).t()}}, {2});
  EXPECT_TRUE(Contiguous(data)["t"].is_contiguous());
  EXPECT_FALSE(data["t"].is_pinned());
  EXPECT_TRUE(PinMemory(data)["t"].is_pinned());
  EXPECT_TRUE(
      Consolidate(Consolidate(data), {.pinned = true})["t"].is_pinned());
  EXPECT_TRUE(
      AllEqual(PinMemory(data).To(TestDevice(0), /*non_blocking=*/true), data));
}

TEST(Consolidate, MovesManyTensorsInOneTransfer) {
  TensorDict data =
      Sample().Set("flag", test::Bools({1, 0})).Set("none", Counting({2, 0}));
  for (int i = 0; i < 20; ++i)
    data.Set(std::to_string(i), Counting({i + 1, 2}).t().to(at::kDouble));
  for (const TensorDict& source : {data, Consolidate(data)}) {
    const int64_t before = test::Counts().copies;
    const TensorDict there = Consolidate(source, {.device = TestDevice(1)});
    const TensorDict back = Consolidate(there, {.device = at::kCPU});
    EXPECT_EQ(test::Counts().copies - before, 2);
    EXPECT_EQ(there.device(), TestDevice(1));
    EXPECT_TRUE(back.locked());
    EXPECT_TRUE(AllEqual(back, data));
    for (const auto& [key, tensor] : back.Leaves())
      EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.data_ptr()) % 64, 0) << key;
    EXPECT_TRUE(back["a"].is_alias_of(back["19"]));
    EXPECT_TRUE(Consolidate(back)["a"].is_alias_of(back["a"]));
  }
}

TEST(Consolidate, NeedsToBeToldWhereTensorsOfSeveralDevicesGo) {
  const TensorDict mixed = Sample().Set("c", Counting({2}).to(TestDevice(0)));
  EXPECT_ERROR("on cpu and test:0", Consolidate(mixed));
  EXPECT_TRUE(AllEqual(Consolidate(mixed, {.device = TestDevice(0)}), mixed));
}

}  // namespace
}  // namespace tandem
