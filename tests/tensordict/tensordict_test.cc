#include "tandem/tensordict/tensordict.h"

#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <optional>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Counting;
using test::Equal;
using test::KeysIn;
using test::TestDevice;
using testing::ElementsAre;

TensorDict Sample() {
  return {{{"a", Counting({3, 2})}, {{"next", "reward"}, Counting({3})}}, {3}};
}

TEST(TensorDict, GetsAndSetsNestedKeys) {
  TensorDict data = Sample();
  const at::Tensor deep = Counting({3, 1});
  data.Set({"next", "x", "y"}, deep);
  EXPECT_TRUE((data[{"next", "x", "y"}].is_same(deep)));
  EXPECT_THAT(data.GetNested({"next", "x"}).batch_size(), ElementsAre(3));
  EXPECT_FALSE(data.Contains({"a", "b"}));
  EXPECT_FALSE(data.Contains("next/reward"));
  EXPECT_TRUE(data.Erase({"next", "reward"}));
  EXPECT_FALSE(data.Erase({"next", "reward"}));
  EXPECT_THAT(KeysIn(data), ElementsAre("a", "next/x/y"));
}

TEST(TensorDict, ErrorsNameTheKey) {
  TensorDict data = Sample();
  EXPECT_ERROR(
      R"(cannot set "next/reward": its shape [2] does not start with the batch size [3])",
      data.Set({"next", "reward"}, Counting({2})));
  EXPECT_ERROR(R"(no entry "b"; there are "a", "next/reward")", data["b"]);
  EXPECT_ERROR("use GetNested", data["next"]);
  EXPECT_ERROR("use Get", data.GetNested("a"));
  EXPECT_ERROR(R"("a" is a tensor)", data.Set({"a", "b"}, Counting({3})));
  EXPECT_ERROR("undefined", data.Set("b", at::Tensor()));
  EXPECT_ERROR("its batch size [2]", data.Set("b", TensorDict({2})));
  EXPECT_ERROR("no empty one", Key({"a", ""}));
  EXPECT_ERROR("negative", TensorDict({-1}));
}

TEST(TensorDict, AFailedChangeChangesNothing) {
  TensorDict data = Sample();
  const TensorDict bad(
      {{"a", Counting({3, 2}).neg()}, {{"next", "reward"}, Counting({2})}}, {});
  EXPECT_ERROR("new/leaf", data.Set({"new", "leaf"}, Counting({2})));
  EXPECT_FALSE(data.Contains("new"));
  EXPECT_ERROR("next/reward", data.Update(bad));
  EXPECT_ERROR("next/reward", data.UpdateInPlace(bad));
  EXPECT_TRUE(Equal(data, Sample()));
}

TEST(TensorDict, CannotContainItself) {
  TensorDict data = Sample();
  EXPECT_ERROR("contain itself", data.Set("me", data));
  EXPECT_ERROR("contain itself", data.Set({"new", "me"}, data));
  EXPECT_ERROR("contain itself", data.GetNested("next").Set("up", data));
  EXPECT_TRUE(Equal(data, Sample()));
}

TEST(TensorDict, UpdateMergesLevels) {
  TensorDict data = Sample();
  const TensorDict source(
      {{{"next", "done"}, Counting({3})}, {{"new", "x"}, Counting({3})}}, {3});
  data.Update(source).Erase({"new", "x"});
  EXPECT_THAT(KeysIn(data), ElementsAre("a", "next/done", "next/reward"));
  EXPECT_TRUE(source.Contains({"new", "x"}));
}

TEST(TensorDict, UpdateInPlacePairsByKey) {
  TensorDict data({{"a", at::zeros({2})}, {"b", at::zeros({2})}}, {2});
  const at::Tensor a = data["a"];
  data.UpdateInPlace({{{"b", at::ones({2})}, {"a", Counting({2})}}, {2}});
  EXPECT_TRUE(Equal(a, Counting({2})));
}

TEST(TensorDict, CopiesShareWhatTheySay) {
  const TensorDict data = Sample();
  TensorDict shallow = data.ShallowCopy();
  TensorDict selected = data.Select({{"next", "reward"}});
  EXPECT_TRUE(shallow["a"].is_same(data["a"]));
  EXPECT_THAT(KeysIn(selected), ElementsAre("next/reward"));
  shallow.Erase({"next", "reward"});
  selected.Erase({"next", "reward"});
  data.Clone()[{"next", "reward"}].zero_();
  EXPECT_TRUE(Equal(data, Sample()));
  TensorDict(data).Erase("a");
  EXPECT_FALSE(data.Contains("a"));
  EXPECT_ERROR(R"(no entry "b")", data.Select({"b"}));
}

TEST(TensorDict, WithADeviceCastsWhatIsPutIn) {
  TensorDict data({3}, TestDevice(1));
  data.Set("a", Counting({3}).to(TestDevice(0)))
      .Set("inner", Sample())
      .Set({"new", "b"}, Counting({3}));
  for (const auto& [key, tensor] : data.Leaves())
    EXPECT_EQ(tensor.device(), TestDevice(1)) << key;
  EXPECT_EQ(data.GetNested({"inner", "next"}).device(), TestDevice(1));
}

TEST(TensorDict, WithoutADeviceLeavesEachTensorWhereItIs) {
  const TensorDict data = Sample().Set("b", Counting({3}).to(TestDevice(0)));
  EXPECT_EQ(data.device(), std::nullopt);
  EXPECT_EQ(data["b"].device(), TestDevice(0));
  const TensorDict moved = data.To(TestDevice(1));
  EXPECT_EQ(moved.device(), TestDevice(1));
  EXPECT_EQ((moved[{"next", "reward"}].device()), TestDevice(1));
  EXPECT_TRUE(data["a"].is_cpu());
  EXPECT_TRUE(Equal(moved.To(at::kCPU), data));
}

TEST(TensorDict, KeepsTheIndexOfACpuDevice) {
  EXPECT_EQ(Sample().To(at::Device("cpu:1")).Clone().device(),
            at::Device("cpu:1"));
}

TEST(TensorDict, ListsKeysInTheOrderTheyWereAdded) {
  TensorDict data = Sample().Set("0", Counting({3}));
  data.Set("a", Counting({3}));
  EXPECT_THAT(data.Keys(), testing::ElementsAre("a", "next", "0"));
  EXPECT_EQ(data.Leaves()[1].first, Key({"next", "reward"}));
}

TEST(TensorDict, MissingKeysCanBeTolerated) {
  EXPECT_FALSE(Sample().Get({"a", "b"}, {}).defined());
  EXPECT_TRUE(Sample().Get("a", {}).defined());
  EXPECT_THAT(
      Sample().Select({"b", "a", {"next", "c"}}, /*strict=*/false).Keys(),
      testing::ElementsAre("a"));
}

TEST(TensorDict, InPlaceWritesReadTheirSourcesFirst) {
  TensorDict data({{"a", at::zeros({2})}, {"b", Counting({2})}}, {2});
  const at::Tensor a = data["a"];
  data.UpdateInPlace(TensorDict({{"b", data["a"]}, {"a", data["b"]}}, {2}));
  EXPECT_TRUE(Equal(a, Counting({2})));
  EXPECT_TRUE(Equal(data["b"], at::zeros({2})));
  data.SetInPlace("a", test::Longs({5, 6}));
  EXPECT_TRUE(Equal(a, test::Floats({5, 6})));
  EXPECT_ERROR("no entry of that name", data.SetInPlace("c", a));
}

TEST(TensorDict, ALockFreezesKeysAtEveryLevelButNotValues) {
  TensorDict data = Sample().Lock();
  TensorDict next = data.GetNested("next");
  EXPECT_ERROR("locked", data.Set("a", Counting({3})));
  EXPECT_ERROR("locked", data.Erase("a"));
  EXPECT_ERROR("locked", next.Update(Sample()));
  EXPECT_ERROR("inside a locked one", next.Unlock());
  data.UpdateInPlace(Sample());
  EXPECT_FALSE(data.ShallowCopy().GetNested("next").locked());
  data.Unlock();
  EXPECT_TRUE(next.Erase("reward"));
}

TEST(TensorDict, ALevelStaysLockedWhileAnyHolderIs) {
  TensorDict shared;
  TensorDict first = TensorDict().Set("in", shared).Lock();
  {
    const TensorDict second = TensorDict().Set("in", shared).Lock();
    first.Unlock();
    EXPECT_TRUE(shared.locked());
  }
  EXPECT_FALSE(shared.Unlock().locked());
}

TEST(TensorDict, PrintsItsLayout) {
  EXPECT_EQ(c10::str(Sample().To(at::kCPU)),
            R"(TensorDict(batch_size=[3], device=cpu) {
  a: float32 [3, 2] on cpu
  next: TensorDict(batch_size=[3], device=cpu) {
    reward: float32 [3] on cpu
  }
})");
}

}  // namespace
}  // namespace tandem
