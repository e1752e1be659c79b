#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/specs/spec.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Bools;
using test::Equal;
using test::Floats;
using test::Longs;
using testing::ElementsAre;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

TEST(Discrete, HasTorchRlsShapesAndDtypes) {
  EXPECT_EQ(c10::str(MultiCategorical({3, 5}, {4})),
            "MultiCategorical(categories=[3, 5], shape=[4, 2], dtype=int64, "
            "device=cpu)");
  EXPECT_EQ(c10::str(OneHot(3).WithMask(Bools({1, 0, 1}))),
            "OneHot(shape=[3], dtype=bool, device=cpu, masked)");
  EXPECT_EQ(c10::str(Binary(2, {4})),
            "Binary(shape=[4, 2], dtype=int8, device=cpu)");
}

TEST(Discrete, KnowsItsCategoriesWithoutElements) {
  EXPECT_EQ(
      Index(Categorical(5, {2}), {Bools({0, 0})}).To(at::kInt).categories(), 5);
  EXPECT_NE(Categorical(5, {0}), Categorical(4, {0}));
}

TEST(Discrete, ProjectsToTheNearestAllowedCategory) {
  EXPECT_TRUE(Equal(
      Categorical(3).WithMask(Bools({1, 0, 1})).Project(Floats({0.9, 1.4})),
      Longs({0, 2})));
  EXPECT_TRUE(
      Equal(Categorical(3).Project(Floats({0.5, 1.5, 1.6})), Longs({0, 1, 2})));
  EXPECT_TRUE(Equal(MultiCategorical({3, 5})
                        .Project(Longs({-1, 9, 9, 3}).view({2, 2}))
                        .flatten(),
                    Longs({0, 4, 2, 3})));
  EXPECT_TRUE(Equal(Categorical(5)
                        .WithMask(Bools({0, 1, 0, 0, 1}))
                        .Project(Longs({-7, 1, 2, 3, 9})),
                    Longs({1, 1, 1, 4, 4})));
  EXPECT_TRUE(Equal(Binary(3, {}, at::kFloat).Project(Floats({0.7, -2, kNan})),
                    Floats({1, 0, 0})));
  EXPECT_TRUE(
      Equal(OneHot(3).Project(Floats({0.1, 0.7, kNan})), Bools({0, 1, 0})));
  EXPECT_TRUE(Equal(OneHot(3).Project(Bools({0, 0, 0})), Bools({1, 0, 0})));
  EXPECT_TRUE(
      Equal(OneHot(3).WithMask(Bools({0, 0, 1})).Project(Bools({1, 0, 0})),
            Bools({0, 0, 1})));
}

TEST(Discrete, ContainsOnlyAllowedWholeValues) {
  EXPECT_FALSE(OneHot(3).Contains(Bools({1, 1, 0})));
  EXPECT_FALSE(OneHot(3).Contains(Bools({0, 0, 0})));
  EXPECT_FALSE(Categorical(3, {}, at::kFloat).Contains(Floats({0.5})));
  const Spec masked = MultiCategorical({2, 3}).WithMask(Bools({0, 1, 1, 0, 1}));
  EXPECT_TRUE(masked.Contains(Longs({1, 2})));
  EXPECT_FALSE(masked.Contains(Longs({1, 1})));
  EXPECT_TRUE(Equal(masked.mask().flatten(), Bools({0, 1, 0, 1, 0, 1})));
  EXPECT_EQ(masked.WithMask({}), MultiCategorical({2, 3}));
}

TEST(Discrete, DrawsEvenlyAmongAllowedCategories) {
  Rng rng(0);
  const at::Tensor mask = Bools({1, 0, 1, 1});
  const at::Tensor even = Floats({1, 0, 1, 1}).div(3);
  EXPECT_TRUE(test::Near(
      Categorical(4).WithMask(mask).Rand(rng, {6000}).bincount().div(6000),
      even, 0, 0.07));
  EXPECT_TRUE(
      test::Near(OneHot(4).WithMask(mask).Rand(rng, {6000}).sum(0).div(6000),
                 even, 0, 0.07));
}

TEST(Discrete, AFloatMemberKeepsItsGradient) {
  const at::Tensor value = Floats({1, 0.4}).requires_grad_();
  Binary(2, {}, at::kFloat).Project(value).sum().backward();
  EXPECT_TRUE(Equal(value.grad(), Floats({1, 0})));
}

TEST(Discrete, RefusesAMaskThatDoesNotFit) {
  EXPECT_ERROR("at least one category for every element",
               Categorical(2, {2}).WithMask(Bools({1, 0, 0, 0}).view({2, 2})));
  EXPECT_ERROR("a mask of shape [1] does not fit",
               Categorical(3).WithMask(Bools({1})));
  EXPECT_ERROR("sum of the categories [2, 3]",
               MultiCategorical({2, 3}).WithMask(Bools({1, 1, 1})));
  EXPECT_ERROR("must be bool", OneHot(2).WithMask(Longs({1, 1})));
  EXPECT_ERROR("only a discrete spec", Unbounded({2}).WithMask(Bools({1, 1})));
}

TEST(Discrete, AOneHotsLastDimIsOutOfReach) {
  EXPECT_THAT(Index(OneHot(3, {4, 5}), {at::indexing::Ellipsis, 0}).shape(),
              ElementsAre(4, 3));
  EXPECT_ERROR("too many indices", Index(OneHot(3), {0}));
  EXPECT_ERROR("cannot expand", OneHot(1).Expand({3}));
  EXPECT_ERROR("does not start with", Composite({{"a", OneHot(3)}}, {3}));
}

}  // namespace
}  // namespace tandem
