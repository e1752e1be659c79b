#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/arithmetic.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tensordict/reductions.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::indexing::Slice;
using test::Counting;
using test::Equal;
using test::Floats;
using test::Longs;
using testing::ElementsAre;

// Two agents in three environments; they see different amounts, and only one
// has a radio.
TensorDict Agents() {
  const TensorDict scout({{"health", Counting({3})},
                          {"view", Counting({3, 5})},
                          {"radio", Counting({3})}},
                         {3});
  const TensorDict guard(
      {{"view", Counting({3, 2})}, {"health", Counting({3}).add(10)}}, {3});
  return LazyStack({scout, guard}, 1);
}

TEST(LazyStack, ReadsWhatItsMembersShareAndNamesTheRest) {
  const TensorDict agents = Agents();
  EXPECT_THAT(agents.Keys(), ElementsAre("health", "view"));
  EXPECT_TRUE(Equal(agents["health"].flatten(), Floats({0, 10, 1, 11, 2, 12})));
  EXPECT_ERROR(
      R"("view" from a lazy stack as a whole: it is a tensor of shape [3, 5] in member 0)",
      agents["view"]);
  EXPECT_ERROR(R"(no entry "radio" in every member)", agents["radio"]);
  EXPECT_ERROR(R"(only some members have "radio")", Densify(agents));
  EXPECT_ERROR("[3] in part 0, but [2] in part 1",
               LazyStack({TensorDict({3}), TensorDict({2})}));
}

TEST(LazyStack, WritesReachItsMembersOrNoneOfThem) {
  TensorDict agents = Agents();
  TensorDict guard = agents.members()[1];
  agents.Set({"next", "reward"}, Counting({3, 2}));
  EXPECT_TRUE(Equal(guard[{"next", "reward"}], Floats({1, 3, 5})));
  agents.SetInPlace("health", Counting({3, 2}).neg());
  agents += 1;
  EXPECT_TRUE(Equal(guard["health"], Floats({0, -2, -4})));

  guard.Lock();
  EXPECT_ERROR("locked", agents.Set("new", Counting({3, 2})));
  EXPECT_ERROR("locked", agents.Erase("view"));
  EXPECT_THAT(agents.members()[0].Keys(),
              ElementsAre("health", "view", "radio", "next"));
  EXPECT_ERROR("contain itself", guard.Unlock().Set("team", agents));
}

TEST(LazyStack, StaysLazyThroughOperationsOnItsHolder) {
  TensorDict step({{"agents", Agents()}}, {3});
  const TensorDict rollout = Stack({step, step * 2}, 1);
  const TensorDict guard =
      Index(Flatten(rollout).GetNested("agents"), {Slice(), 1});
  EXPECT_FALSE(guard.is_lazy());
  EXPECT_TRUE(Equal(guard["view"].select(1, 1), Floats({1, 2, 3, 6, 5, 10})));
  EXPECT_TRUE(Equal(Sum(rollout, 1).GetNested("agents").members()[0]["radio"],
                    Floats({0, 3, 6})));
  SetIndex(step, {0}, Index(step, {2}));
  EXPECT_TRUE(
      Equal(step.GetNested("agents").members()[0]["radio"], Floats({2, 1, 2})));
}

TEST(LazyStack, IndexingAcrossMembersGivesViewsOrAnotherStack) {
  const TensorDict agents = Transpose(Agents(), 0, 1);
  Index(agents, {-1}).Set("badge", Counting({3}));
  EXPECT_TRUE(agents.members()[1].Contains("badge"));
  Index(agents, {Slice(), 0}).members()[0]["radio"].fill_(7);
  EXPECT_TRUE(Equal(agents.members()[0]["radio"], Floats({7, 1, 2})));
  const TensorDict picked = Index(agents, {Longs({1, 0, 1})});
  EXPECT_TRUE(
      AllEqual(picked, LazyStack({agents.members()[1], agents.members()[0],
                                  agents.members()[1]})));
}

TEST(LazyStack, ACopyAcrossMembersHoldsOnlyItsOwnElements) {
  const TensorDict stack =
      LazyStack(Unbind(TensorDict({{"x", Counting({8, 5})}}, {8, 5})));
  for (const TensorDict& result :
       {Flatten(stack), Index(stack, {Slice(7, 0, -1)})}) {
    const at::Tensor last = result.members().back()["x"];
    EXPECT_EQ(last.storage().nbytes(), last.nbytes());
  }
}

TEST(LazyStack, KeyOperationsGoToEachMember) {
  TensorDict agents = Exclude(Agents(), {"radio"});
  Rename(agents, "view", {"sensors", "view"});
  EXPECT_THAT(FlattenKeys(agents).members()[0].Keys(),
              ElementsAre("health", "sensors.view"));
  EXPECT_THAT(
      agents.Select({"sensors"}).members()[1][Key({"sensors", "view"})].sizes(),
      ElementsAre(3, 2));
}

TEST(LazyStack, PrintsEachMember) {
  const TensorDict stack = LazyStack({TensorDict().Set("a", Counting({2})),
                                      TensorDict().Set("b", NonTensor("hi"))});
  EXPECT_EQ(c10::str(stack),
            R"(LazyStack(batch_size=[2], stack_dim=0, device=none) {
  0: TensorDict(batch_size=[], device=none) {
    a: float32 [2] on cpu
  }
  1: TensorDict(batch_size=[], device=none) {
    b: NonTensor [] "hi"
  }
})");
}

}  // namespace
}  // namespace tandem
