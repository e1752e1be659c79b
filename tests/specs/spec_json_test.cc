#include "tandem/specs/spec_json.h"

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Floats;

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
