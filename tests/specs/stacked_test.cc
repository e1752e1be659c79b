// Stacked specs, entries without a spec, and JSON.

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/specs/spec_json.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/support/test_device.h"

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

TEST(SpecJson, HasTheDocumentedForm) {
  const Composite spec({{"x", Bounded(Floats({0, 1}), Floats({1, 1}).div(0))
                                  .Expand({1'000'000'000, 2})},
                        {"y", kNoSpec}});
  EXPECT_EQ(
      ToJson(spec),
      R"({"device":null,"entries":[["x",{"device":"cpu","dtype":"float32","high":"inf","low":{"shape":[1,2],"values":[0.0,1.0]},)"
      R"("shape":[1000000000,2],"type":"Bounded"}],["y",null]],"shape":[],"type":"Composite","version":1})");
}

TEST(SpecJson, SaysWhatIsWrong) {
  const std::string good = ToJson(Composite({{"x", Bounded(0, 1, {2})}}));
  const auto refused = [&](const char* from, const char* to, const char* text) {
    return test::Failed(
        CompositeFromJson(absl::StrReplaceAll(good, {{from, to}})),
        absl::StatusCode::kInvalidArgument, text);
  };
  EXPECT_TRUE(refused("}]]", "}]", "invalid JSON"));
  EXPECT_TRUE(
      refused(R"("version":1)", R"("version":2)", "it has the version 2"));
  EXPECT_TRUE(
      refused("Bounded", "Box", R"("x": "Box" is no type of leaf spec)"));
  EXPECT_TRUE(refused(R"("low":0.0)", R"("low":2)", "above its high bound"));
  EXPECT_TRUE(refused(R"("low":0.0)", R"("low":{"shape":[3],"values":[0,0,0]})",
                      R"("low" does not fit the shape [2])"));
  EXPECT_TRUE(refused(R"("dtype")", R"("kind")", R"(the field "dtype")"));
  const char* huge = R"({"version": 1, "type": "MultiCategorical", "shape": [1],
    "dtype": "int64", "device": "cpu", "categories": 4000000000, "mask": 1})";
  EXPECT_TRUE(test::Failed(SpecFromJson(huge),
                           absl::StatusCode::kInvalidArgument, "at most"));
  EXPECT_TRUE(test::Failed(SpecFromJson(good),
                           absl::StatusCode::kInvalidArgument,
                           "no type of leaf spec"));
}

}  // namespace
}  // namespace tandem
