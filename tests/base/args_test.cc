#include "tandem/base/args.h"

#include <cstdint>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"

namespace tandem {
namespace {

using testing::ElementsAre;
using testing::Field;

TEST(Args, GivesValuesOrDefaults) {
  const Args args = {
      {"count", "1e3"}, {"net.rate", "0.5"}, {"net.on", "yes"}, {"name", "x"}};
  EXPECT_EQ(args.Get("count", 1), 1000);
  EXPECT_EQ(args.Section("net").Get("rate", 1.0), 0.5);
  EXPECT_TRUE(args.Get("net.on", false));
  EXPECT_EQ(args.Get("name", "y"), "x");
  EXPECT_EQ(args.Get("absent", 7), 7);
  EXPECT_NO_THROW(args.CheckAllRead());
  EXPECT_THAT(args.Resolved().back(),
              Field(&Args::Entry::items, ElementsAre("7")));
}

TEST(Args, ReadsLists) {
  Args args = {{"one", "3"}};
  args.SetIntegers("two", {4, 5});
  EXPECT_THAT(args.GetIntegers("one", {}, {}), ElementsAre(3));
  EXPECT_THAT(args.GetIntegers("two", {}, {}), ElementsAre(4, 5));
  EXPECT_ERROR("must be at most 4", args.GetIntegers("two", {}, {.max = 4}));
  EXPECT_ERROR("not a list", args.Get("two", 0));
}

TEST(Args, ABadValueNamesItsPlace) {
  Args args;
  args.Set({.name = "a.b", .items = {"1.5"}, .place = "my.yaml:7"});
  EXPECT_ERROR(R"(my.yaml:7: "a.b" must be a whole number)",
               args.Section("a").Get("b", 0));
  EXPECT_ERROR("must be true or false", args.Get("a.b", false));
  EXPECT_ERROR("must be at least 2", args.Get("a.b", 3.0, {.min = 2}));
  EXPECT_THROW(args.Get("a.b", 0), ArgError);
}

TEST(Args, AValueMustFitItsType) {
  const Args args = {{"big", "3e9"}, {"huge", "1e39"}, {"minus", "-1"}};
  EXPECT_ERROR("at most 2147483647", args.Get("big", 0));
  EXPECT_ERROR("at most", args.Get("huge", 0.0F));
  EXPECT_ERROR("at least 0", args.Get("minus", uint64_t{0}));
}

TEST(Args, PointsOutMisspellings) {
  const Args args = {{"lenght", "3"}, {"kind", "rleu"}};
  EXPECT_EQ(args.Get("length", 1), 1);
  EXPECT_ERROR(R"(did you mean "relu"?)",
               args.Choose("kind", {"tanh", "relu"}));
  EXPECT_ERROR(R"(unknown key "lenght"; did you mean "length"?)",
               args.CheckAllRead());
  EXPECT_ERROR(R"("colour" is missing)", args.Choose("colour", {"red"}));
}

TEST(Args, ASectionTakesNoValue) {
  const Args args = {{"ppo", "3"}};
  EXPECT_EQ(args.Get("ppo.epochs", 1), 1);
  EXPECT_ERROR(R"(a section of keys such as "ppo.epochs")",
               args.CheckAllRead());
}

TEST(Args, AKeyLikeNoOtherIsToldWhatItsSectionHas) {
  const auto check = [](const char* key) {
    const Args args = {{key, "1"}};
    for (const char* known : {"seed", "dqn.gamma", "dqn.target.every"})
      EXPECT_EQ(args.Get(known, 7), 7);
    args.CheckAllRead();
  };
  EXPECT_ERROR(R"(unknown key "foo"; there are "seed", "dqn")", check("foo"));
  EXPECT_ERROR(R"("dqn.foo"; there are "dqn.gamma", "dqn.target")",
               check("dqn.foo"));
  EXPECT_ERROR(R"(nothing reads keys under "ppo")", check("ppo.epochs"));
}

}  // namespace
}  // namespace tandem
