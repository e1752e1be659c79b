#include "tandem/tensordict/shape_ops.h"

#include <optional>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Counting;
using test::Equal;
using testing::ElementsAre;

TensorDict First() {
  return {{{"a", Counting({3, 2})}, {{"n", "b"}, Counting({3})}}, {3}};
}

// The same keys in another order.
TensorDict Second() {
  return {
      {{{"n", "b"}, Counting({3}).add(10)}, {"a", Counting({3, 2}).add(20)}},
      {3}};
}

TEST(Stack, PairsByKeyAlongAnyBatchDim) {
  const TensorDict front = Stack({First(), Second()});
  const TensorDict back = Stack({First(), Second()}, -1);
  EXPECT_THAT(front["a"].sizes(), ElementsAre(2, 3, 2));
  EXPECT_THAT(back.GetNested("n").batch_size(), ElementsAre(3, 2));
  EXPECT_TRUE(Equal(Index(front, {1}), Second()));
  EXPECT_TRUE(Equal(Transpose(back, 0, -1), front));
}

TEST(Stack, HasADeviceIfAllPartsAgree) {
  const at::Device device = test::TestDevice(1);
  EXPECT_EQ(Stack({First().To(device), Second().To(device)}).device(), device);
  EXPECT_EQ(Stack({First().To(at::kCPU), Second()}).device(), std::nullopt);
  EXPECT_ERROR(R"("a" is on cpu in part 0, but on test:1)",
               Stack({First(), Second().To(device)}));
}

TEST(Stack, SaysWhatDoesNotFit) {
  EXPECT_ERROR("empty list", Stack({}));
  EXPECT_ERROR("dim 2", Stack({First()}, 2));
  EXPECT_ERROR(R"("a" is missing from part 1)",
               Stack({First(), Second().Select({"n"})}));
  EXPECT_ERROR(R"("n/c" is missing from part 0)",
               Stack({First(), Second().Set({"n", "c"}, Counting({3}))}));
  EXPECT_ERROR(R"(the shape of "a" is [3, 2] in part 0, but [3] in part 1)",
               Stack({First(), Second().Set("a", Counting({3}))}));
}

TEST(Cat, JoinsPartsOfDifferentLengths) {
  const TensorDict joined =
      Cat({First(), Index(Second(), {at::indexing::Slice(2)})});
  EXPECT_THAT(joined.batch_size(), ElementsAre(4));
  EXPECT_TRUE(Equal(joined[{"n", "b"}], test::Floats({0, 1, 2, 12})));
}

TEST(Stack, KeepsGradientsAndPromotesDtypes) {
  const TensorDict tracked =
      First().Set("a", Counting({3, 2}).requires_grad_());
  EXPECT_TRUE(Stack({tracked, Second()})["a"].requires_grad());
  EXPECT_TRUE(tracked.Clone()["a"].requires_grad());
  EXPECT_TRUE(Equal(Stack({First().To(at::kInt), Second()}),
                    Stack({First(), Second()})));
}

TEST(StackInto, WritesIntoTheTensorsThatAreThereOrNotAtAll) {
  TensorDict out = ZerosLike(Stack({First(), Second()}));
  const at::Tensor held = out["a"];
  EXPECT_ERROR("different keys",
               StackInto(out, {First(), Second().Select({"a"})}));
  EXPECT_ERROR(R"(cannot write into "a")",
               StackInto(out, {First(), Second().Set("a", Counting({3}))}));
  EXPECT_ERROR("the result has [3, 2]", StackInto(out, {First(), Second()}, 1));
  EXPECT_EQ(held.count_nonzero().item<int64_t>(), 0);
  StackInto(out, {First(), Second()});
  EXPECT_TRUE(Equal(held, Stack({First(), Second()})["a"]));
}

TEST(ShapeOps, GiveViewsAndViewNeverCopies) {
  const TensorDict data = Stack({First(), Second()});
  for (const TensorDict& view :
       {View(data, {6}), Flatten(data), Transpose(data, 0, 1),
        Unsqueeze(data, 1), Expand(data, {4, 2, -1}), Chunk(data, 2, 1).back(),
        Unbind(data).back()}) {
    EXPECT_TRUE((view[{"n", "b"}].is_alias_of(data[{"n", "b"}])));
  }
  EXPECT_ERROR("view size is not compatible", View(Transpose(data, 0, 1), {6}));
}

TEST(ShapeOps, RefuseWhatDoesNotFitEvenWithoutTensors) {
  const TensorDict empty({2, 3});
  EXPECT_ERROR("no order of the 2 batch dims", Permute(empty, {0, 0}));
  EXPECT_ERROR("cannot expand the batch size [2, 3] to [3]",
               Expand(empty, {3}));
  EXPECT_ERROR("do not add up", SplitWithSizes(empty, {1, 1}, 1));
  EXPECT_ERROR("parts of size 0", Split(empty, 0));
  EXPECT_ERROR("earlier dim", Flatten(empty, 1, 0));
  EXPECT_ERROR("two amounts", Pad(empty, {1}));
  EXPECT_ERROR("out of bounds", Gather(empty, 0, test::Longs({2})));
  EXPECT_ERROR("dim 2 is not one of 2", Squeeze(empty, 2));
}

TEST(WithBatchSize, TakesAnyPrefixThatAllTensorsShare) {
  const TensorDict data =
      TensorDict().Set({"n", "a"}, Counting({3, 2})).Set("tag", NonTensor("x"));
  const TensorDict batched = WithBatchSize(data, {3, 2});
  EXPECT_THAT(batched.GetNested("n").batch_size(), ElementsAre(3, 2));
  EXPECT_EQ(Index(batched, {2, 1}).GetNonTensor("tag").AsString(), "x");
  EXPECT_THAT(WithBatchSize(batched, {}).batch_size(), ElementsAre());
  EXPECT_ERROR(R"("n/a": its shape [3, 2])", WithBatchSize(data, {2}));
}

TEST(Names, FollowTheirDims) {
  using at::indexing::None;
  using at::indexing::Slice;
  const TensorDict agents = WithNames(TensorDict({2, 3, 4}), {"", "", "agent"});
  const TensorDict data =
      WithNames(TensorDict({{"agents", agents}}, {2, 3}), {"env", "time"});
  EXPECT_EQ(data.Dim("time"), 1);
  EXPECT_THAT(Transpose(data, 0, 1).GetNested("agents").names(),
              ElementsAre("time", "env", "agent"));
  EXPECT_THAT(Index(data, {0, None}).names(), ElementsAre("", "time"));
  EXPECT_THAT(Index(data, {Slice(), test::Longs({0})}).names(),
              ElementsAre("env", "time"));
  EXPECT_THAT(Stack({data, data}, 1).names(), ElementsAre("env", "", "time"));
  EXPECT_THAT(Flatten(data).GetNested("agents").names(),
              ElementsAre("", "agent"));
  EXPECT_THAT(Unflatten(data, 0, {1, -1}).Clone().names(),
              ElementsAre("", "", "time"));
  const TensorDict stack =
      WithNames(LazyStack({data, data}), {"run", "env", "time"});
  EXPECT_THAT(Permute(stack, {2, 0, 1}).Clone().names(),
              ElementsAre("time", "run", "env"));
  EXPECT_ERROR(R"(the name "agent")", WithNames(data, {"agent", ""}));
  EXPECT_ERROR("the names are [env, time]", data.Dim("step"));
}

TEST(Reshape, ActsOnBatchDimsAlone) {
  EXPECT_TRUE(Equal(Reshape(Stack({First(), Second()}), {-1}),
                    Cat({First(), Second()})));
  EXPECT_ERROR("invalid", Reshape(First(), {6}));
}

}  // namespace
}  // namespace tandem
