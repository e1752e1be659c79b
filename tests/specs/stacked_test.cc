#include <optional>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Floats;
using test::TestDevice;
using testing::ElementsAre;

Composite Scout() {
  return {{"view", Unbounded({5})},
          {"action", Categorical(3)},
          {{"radio", "on"}, Binary(1)}};
}
Composite Guard() {
  return {{"view", Unbounded({2})}, {"action", Categorical(5)}};
}

TEST(StackedSpec, LeavesOfOneShapeKeepEachOnesDomain) {
  EXPECT_EQ(Stack({Categorical(3), Categorical(3)}), Categorical(3, {2}));
  EXPECT_EQ(Stack({Categorical(3), Categorical(5)}), MultiCategorical({3, 5}));
  EXPECT_TRUE(
      Equal(Stack({Bounded(0, 1, {}), Unbounded({})}).Project(Floats({7, 7})),
            Floats({1, 7})));
  const Spec masked =
      Stack({Categorical(2).WithMask(test::Bools({0, 1})), Categorical(3)});
  EXPECT_EQ(masked,
            MultiCategorical({2, 3}).WithMask(test::Bools({0, 1, 1, 1, 1})));
  EXPECT_THAT(Index(masked, {0}).mask().sizes(), ElementsAre(2));
  EXPECT_ERROR("into one leaf", Stack({Unbounded({1}), Unbounded({2})}));
}

TEST(StackedSpec, CompositesThatDifferDescribeALazyStack) {
  EXPECT_EQ(Stack({Guard(), Guard()}), Guard().Expand({2}));
  const Composite team = Stack({Scout(), Guard()});
  Rng rng(0);
  const TensorDict data = team.Rand(rng, {4});
  EXPECT_THAT(data.members()[1]["view"].sizes(), ElementsAre(4, 2));
  EXPECT_TRUE(team.Contains(data));
  EXPECT_FALSE(Stack({Guard(), Scout()}).Contains(data));
  EXPECT_FALSE(Guard().Contains(data));
  EXPECT_EQ(team["action"], MultiCategorical({3, 5}));
  EXPECT_EQ(Index(team.Expand({4, 2}), {3, 0}), Scout());
  EXPECT_ERROR(R"(cannot read "view" from a stacked composite)", team["view"]);
  EXPECT_ERROR(R"(only some members have "radio")", team.Leaves());
}

TEST(StackedSpec, EditsReachEveryMember) {
  Composite team = Stack({Scout(), Guard()}).To(TestDevice(1));
  team.Set("reward", Bounded(Floats({0, 1}), Floats({5, 6}))).Erase("view");
  EXPECT_EQ(team.members()[1]["reward"], Bounded(1, 6, {}, TestDevice(1)));
  EXPECT_FALSE(team.members()[0].Has("view"));
  EXPECT_EQ(&team.ClearDevice(), &team);
  EXPECT_EQ(team.members()[0].device(), std::nullopt);
  EXPECT_EQ(team.members()[0].GetNested("radio").device(), std::nullopt);
  EXPECT_EQ(team["action"].ClearDevice().device(), TestDevice(1));
}

TEST(Composite, AnEntryMayHaveNoSpec) {
  Composite spec = Guard().Set({"extra", "hidden"}, kNoSpec);
  EXPECT_TRUE(spec.Has({"extra", "hidden"}));
  EXPECT_NE(spec, Guard());
  EXPECT_ERROR("has no spec", (spec[{"extra", "hidden"}]));
  EXPECT_THAT(test::KeysIn(spec.Zero()), ElementsAre("action", "view"));
  EXPECT_TRUE(spec.Contains(spec.Project(Guard().Zero())));
  EXPECT_THAT(c10::str(spec), testing::HasSubstr("hidden: no spec"));
  spec.Update({{{"extra", "known"}, Binary(1)}, {"view", Binary(1)}});
  EXPECT_TRUE(spec.Has({"extra", "hidden"}));
  EXPECT_EQ((spec[{"extra", "known"}]), spec["view"]);
}

}  // namespace
}  // namespace tandem
