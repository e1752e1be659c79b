#include "tandem/tensordict/indexing.h"

#include <ATen/ops/ones.h>

#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::indexing::Ellipsis;
using at::indexing::None;
using at::indexing::Slice;
using test::Counting;
using test::Equal;
using test::Floats;
using test::Longs;
using testing::ElementsAre;

TensorDict Grid() {
  return {
      {{"flat", Counting({3, 4})}, {{"inner", "wide"}, Counting({3, 4, 2})}},
      {3, 4}};
}

TEST(Index, AnEllipsisStopsAtTheBatchDims) {
  const TensorDict part = Index(Grid(), {0, Ellipsis, None});
  EXPECT_THAT(part.batch_size(), ElementsAre(4, 1));
  EXPECT_THAT((part[{"inner", "wide"}].sizes()), ElementsAre(4, 1, 2));
  EXPECT_TRUE(Equal(Index(Grid(), {Ellipsis, -1})[{"inner", "wide"}],
                    Counting({3, 4, 2}).select(1, 3)));
}

TEST(Index, BasicIndicesGiveViewsAndArraysCopies) {
  const TensorDict data = Grid();
  Index(data, {Longs({0})})["flat"].fill_(-1);
  Index(data, {0, Slice(1, None, 2)})["flat"].fill_(9);
  EXPECT_TRUE(Equal(data["flat"][0], Floats({0, 9, 2, 9})));
}

TEST(Index, TakesArraysAndMasks) {
  EXPECT_TRUE(Equal(Index(Grid(), {Longs({2, 0}), Longs({1, -1})})["flat"],
                    Floats({9, 3})));
  const TensorDict masked = Index(Grid(), {Counting({3, 4}).gt(9)});
  EXPECT_THAT(masked.GetNested("inner").batch_size(), ElementsAre(2));
  EXPECT_TRUE(Equal(masked["flat"], Floats({10, 11})));
}

// Here NumPy and libtorch differ: x[0, :, [1, 2]] has the shape [2, 4] in
// NumPy.
TEST(Index, AnIntegerBesideAnArrayCountsAsAnArray) {
  const TensorDict data({{"x", Counting({3, 4, 5})}}, {3, 4, 5});
  EXPECT_THAT(Index(data, {0, Slice(), Longs({1, 2})}).batch_size(),
              ElementsAre(2, 4));
}

TEST(Index, RefusesWhatLiesOutsideTheBatch) {
  const TensorDict wide = Grid().GetNested("inner");
  EXPECT_ERROR("too many indices", Index(wide, {0, 0, 0}));
  EXPECT_ERROR("only one ellipsis", Index(wide, {Ellipsis, Ellipsis}));
  EXPECT_THROW(Index(TensorDict({3}), {3}), c10::IndexError);
}

TEST(Index, KeepsTheDevice) {
  const TensorDict part =
      Index(Grid().To(test::TestDevice(1)), {Longs({2}), 1});
  EXPECT_EQ(part.device(), test::TestDevice(1));
  EXPECT_TRUE(Equal(part["flat"], Floats({9})));
}

TEST(SetIndex, WritesThroughAnyIndex) {
  const std::vector<std::vector<at::indexing::TensorIndex>> indices = {
      {1},
      {Ellipsis, Slice(1, 3)},
      {Longs({2, 0})},
      {1, Longs({3, 0})},
      {Counting({3, 4}).lt(5)},
      {None, 2}};
  for (const auto& index : indices) {
    TensorDict data = Grid();
    const TensorDict source =
        Index(data, index).Apply([](const at::Tensor& leaf) {
          return leaf.add(100);
        });
    SetIndex(data, index, source);
    EXPECT_TRUE(Equal(Index(data, index), source));
    EXPECT_EQ(data["flat"].ge(100).sum().item<int64_t>(),
              source["flat"].numel());
  }
}

TEST(SetIndex, BroadcastsAndCopesWithOverlap) {
  TensorDict data({{"x", Counting({4})}}, {4});
  SetIndex(data, {Slice(1)}, Index(data, {Slice(0, 3)}));
  EXPECT_TRUE(Equal(data["x"], Floats({0, 0, 1, 2})));
  SetIndex(data, {Slice(0, 2)}, Index(data, {3}));
  EXPECT_TRUE(Equal(data["x"], Floats({2, 2, 1, 2})));
}

TEST(Index, ServesEveryDtypeAndTakesBytesForPositions) {
  for (const at::ScalarType dtype :
       {at::kUInt16, at::kUInt32, at::kUInt64, at::kFloat8_e8m0fnu}) {
    TensorDict data({{"x", Floats({1, 2, 4}).to(dtype)}}, {3});
    SetIndex(data, {Longs({2, 0})}, Index(data, {Slice(1, None, -1)}));
    EXPECT_TRUE(
        Equal(Index(data, {Longs({2, 1, 0}).to(at::kByte)})["x"].to(at::kFloat),
              Floats({2, 2, 1})));
  }
}

TEST(Index, AutogradKnowsItsViews) {
  const TensorDict data({{"x", at::ones({3, 2})}}, {3, 2});
  const at::Tensor weight = Floats({5}).requires_grad_();
  const at::Tensor stale = data["x"].mul(weight).sum();
  Index(Index(data, {Slice(1)}), {-1, None})["x"].mul_(weight);
  data["x"].sum().backward();
  EXPECT_TRUE(Equal(weight.grad(), Floats({2})));
  EXPECT_ERROR("modified by an inplace operation", stale.backward());
  EXPECT_TRUE(Index(data, {Longs({0})})["x"].requires_grad());
}

TEST(Index, SlicesStepBackwardsToo) {
  TensorDict data({{"x", Counting({5})}}, {5});
  EXPECT_TRUE(
      Equal(Index(data, {Slice(None, None, -2)})["x"], Floats({4, 2, 0})));
  SetIndex(data, {Slice(3, 0, -1)},
           TensorDict({{"x", Floats({7, 8, 9})}}, {3}));
  EXPECT_TRUE(Equal(data["x"], Floats({0, 9, 8, 7, 4})));
}

TEST(SetIndex, AddsAMissingEntryAsZerosUnlessLocked) {
  TensorDict data({3});
  const TensorDict row({{{"n", "x"}, Floats({1, 2})}, {"tag", NonTensor("b")}},
                       {});
  EXPECT_ERROR("locked", SetIndex(data.Lock(), {1}, row));
  SetIndex(data.Unlock(), {1}, row);
  EXPECT_TRUE(Equal(data[{"n", "x"}].flatten(), Floats({0, 0, 1, 2, 0, 0})));
  EXPECT_EQ(Index(data, {0}).GetNonTensor("tag").AsJson(), "null");
  EXPECT_EQ(Index(data, {1}).GetNonTensor("tag").AsString(), "b");
}

TEST(SetIndex, TakesANumberOrOneEntry) {
  TensorDict data = Grid();
  SetIndex(data, {Longs({0, 2}), 1}, -1);
  EXPECT_TRUE(Equal(data["flat"].select(1, 1), Floats({-1, 5, -1})));
  SetAt(data, {"inner", "wide"}, {Slice(), 0}, Floats({7, 8}));
  EXPECT_TRUE(Equal(data[{"inner", "wide"}].select(1, 0).flatten(),
                    Floats({7, 8, 7, 8, 7, 8})));
  EXPECT_ERROR("cannot write the shape [3]",
               SetAt(data, "flat", {0}, Floats({1, 2, 3})));
  EXPECT_ERROR(R"(no entry "absent")", SetAt(data, "absent", {0}, Floats({1})));
}

TEST(SetIndex, ChecksAllThatLibtorchWouldRefuseBeforeItWrites) {
  for (const at::Tensor& unwritable :
       {Counting({1}).expand({3}), Counting({3}).requires_grad_()}) {
    TensorDict data({{"first", Counting({3})}, {"second", unwritable}}, {3});
    EXPECT_ERROR(R"(cannot write into "second")", SetIndex(data, {Slice()}, 9));
    EXPECT_ERROR("index 3 is out of bounds",
                 SetIndex(data, {Longs({0, 3})}, 9));
    EXPECT_TRUE(Equal(data["first"], Counting({3})));
  }
}

TEST(SetIndex, AFailureWritesNothing) {
  TensorDict data = Grid();
  const TensorDict source(
      {{"flat", at::ones({4})}, {{"inner", "wide"}, at::ones({4, 3})}}, {4});
  EXPECT_ERROR("inner/wide", SetIndex(data, {0}, source));
  EXPECT_ERROR("batch size [4]", SetIndex(data, {Slice(), 0}, source));
  EXPECT_TRUE(Equal(data, Grid()));
}

}  // namespace
}  // namespace tandem
