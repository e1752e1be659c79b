#include "tandem/tensordict/key_ops.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Counting;
using test::KeysIn;
using testing::ElementsAre;

TensorDict Sample() {
  return {{{"a", Counting({2})},
           {{"n", "b"}, Counting({2, 3})},
           {{"n", "c"}, Counting({2, 4})}},
          {2}};
}

TEST(KeyOps, ExcludeLeavesTheOriginalAlone) {
  const TensorDict data = Sample();
  EXPECT_THAT(KeysIn(Exclude(data, {"a", {"n", "b"}, "absent"})),
              ElementsAre("n/c"));
  EXPECT_TRUE(AllEqual(data, Sample()));
}

TEST(KeyOps, PopReturnsWhatItErases) {
  TensorDict data = Sample();
  EXPECT_THAT(Pop(data, {"n", "c"}).value_or(data).shape(), ElementsAre(2, 4));
  EXPECT_FALSE(Pop(data, {"n", "c"}).has_value());
}

TEST(KeyOps, RenameMovesUpDownAndAcross) {
  const auto renamed = [](const Key& from, const Key& to) {
    TensorDict data = Sample();
    Rename(data, from, to);
    return KeysIn(data);
  };
  EXPECT_THAT(renamed("a", "a"), ElementsAre("a", "n/b", "n/c"));
  EXPECT_THAT(renamed("a", {"n", "b"}), ElementsAre("n/b", "n/c"));
  EXPECT_THAT(renamed("a", {"a", "x"}), ElementsAre("a/x", "n/b", "n/c"));
  EXPECT_THAT(renamed("n", {"n", "x"}), ElementsAre("a", "n/x/b", "n/x/c"));
  EXPECT_THAT(renamed({"n", "b"}, "n"), ElementsAre("a", "n"));
  EXPECT_THAT(renamed({"n", "b"}, {"n", "d"}), ElementsAre("a", "n/c", "n/d"));
}

TEST(KeyOps, AFailedRenameLosesNothing) {
  TensorDict data = Sample();
  EXPECT_ERROR("no such entry", Rename(data, "x", "y"));
  EXPECT_ERROR(R"("a" is a tensor)", Rename(data, "n", {"a", "x"}));
  data.GetNested("n").Lock();
  EXPECT_ERROR("locked", Rename(data, "a", {"n", "a"}));
  EXPECT_ERROR("locked", Rename(data, {"n", "b"}, "b"));
  EXPECT_TRUE(AllEqual(data, Sample()));
}

TEST(KeyOps, UnflattenUndoesFlatten) {
  const TensorDict data = Sample().Set({"n", "tag"}, NonTensor("x"));
  const TensorDict flat = FlattenKeys(data, "::");
  EXPECT_THAT(flat.Keys(), ElementsAre("a", "n::b", "n::c", "n::tag"));
  EXPECT_TRUE(AllEqual(UnflattenKeys(flat, "::"), data));
  EXPECT_THAT(KeysIn(UnflattenKeys(Sample().Set("n.d", Counting({2})))),
              ElementsAre("a", "n/b", "n/c", "n/d"));
}

TEST(KeyOps, CollidingKeysAreAnErrorInEitherOrder) {
  const TensorDict clash({{"n.b", Counting({2})}}, {2});
  for (const TensorDict& data :
       {Sample().Update(clash), clash.Clone().Update(Sample())}) {
    EXPECT_ERROR(R"(both be "n.b")", FlattenKeys(data));
    EXPECT_ERROR(R"(both be "n/b")", UnflattenKeys(data));
  }
  EXPECT_ERROR(R"("a" is a tensor)",
               UnflattenKeys(Sample().Set("a.x", Counting({2}))));
  EXPECT_ERROR(R"(both be "a")",
               UnflattenKeys(
                   TensorDict({2}).Set("a.x", Counting({2})).Update(Sample())));
}

}  // namespace
}  // namespace tandem
