#include "tandem/specs/spec.h"

#include <ATen/ops/zeros.h>

#include <limits>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Floats;
using test::Longs;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::vector<Spec> AwkwardSpecs() {
  return {Bounded(0, kInf, {6}),
          Bounded(-kInf, -3, {6}),
          Bounded(0, 0, {6}),
          Bounded(-1e308, 1e308, {6}, at::kDouble),
          Bounded(0.1, 0.2, {6}, at::kHalf),
          Bounded(-kInf, kInf, {6}, at::kLong),
          Bounded(1, 255, {6}, at::kByte),
          Bounded(Floats({0, 1, 2, 3, 4, 5}), Floats({0, 2, kInf, 4, 5, 6})),
          Unbounded({6}),
          Unbounded({6}, at::kInt),
          Categorical(3, {6}),
          Categorical(2, {6}, at::kBool),
          Bounded(-1, 1, {6}).To(test::TestDevice(1))};
}

TEST(Spec, RandAndProjectAlwaysGiveMembers) {
  Rng rng(0);
  for (const Spec& spec : AwkwardSpecs()) {
    for (int i = 0; i < 50; ++i) {
      const at::Tensor member = spec.Rand(rng);
      ASSERT_TRUE(spec.Contains(member)) << spec;
      ASSERT_TRUE(Equal(spec.Project(member), member)) << spec;
    }
    EXPECT_TRUE(
        spec.Contains(spec.Project(Floats({kNan, kInf, -kInf, -7, 1e30, 0.5}))))
        << spec;
    EXPECT_TRUE(
        spec.Contains(spec.Project(Longs({-1, 256, 0, 1, 1LL << 62, 3}))))
        << spec;
  }
}

TEST(Spec, IntegerBoundsIncludeBothEnds) {
  Rng rng(0);
  const at::Tensor draws = Bounded(-1, 2, {500}, at::kInt).Rand(rng);
  EXPECT_EQ(draws.min().item<int>(), -1);
  EXPECT_EQ(draws.max().item<int>(), 2);
  EXPECT_EQ(Bounded(-0.5, 2.5, {}, at::kInt), Bounded(0, 2, {}, at::kInt));
}

TEST(Spec, ContainsChecksDomainShapeDtypeAndDevice) {
  const Spec spec = Bounded(0, 1, {2});
  EXPECT_TRUE(spec.Contains(Floats({0, 1})));
  EXPECT_TRUE(spec.Contains(at::zeros({5, 2})));
  EXPECT_FALSE(spec.Contains(Floats({0, 1.01})));
  EXPECT_FALSE(spec.Contains(Floats({0})));
  EXPECT_FALSE(spec.Contains(Longs({0, 1})));
  EXPECT_FALSE(spec.Contains(Floats({0, 1}).to(test::TestDevice(0))));
  EXPECT_FALSE(Unbounded({1}).Contains(Floats({kNan})));
}

TEST(Spec, ProjectGivesTheNearestMemberAndKeepsGradients) {
  EXPECT_TRUE(
      Equal(Categorical(3, {3}).Project(Longs({-1, 1, 9})), Longs({0, 1, 2})));
  EXPECT_TRUE(Equal(Bounded(0, 9, {1}, at::kByte).Project(Longs({256})),
                    Longs({9}).to(at::kByte)));
  const at::Tensor x = Floats({-2, 0.5, 3}).requires_grad_();
  const at::Tensor projected = Bounded(0, 1, {3}).Project(x);
  projected.sum().backward();
  EXPECT_TRUE(Equal(projected, Floats({0, 0.5, 1})));
  EXPECT_TRUE(Equal(x.grad(), Floats({0, 1, 0})));
}

TEST(Spec, ConvertsExpandsAndCompares) {
  const Spec spec = Bounded(0, 1, {2});
  EXPECT_EQ(spec.Expand({3, 2}), Bounded(0, 1, {3, 2}));
  EXPECT_EQ(spec.To(at::kDouble), Bounded(0, 1, {2}, at::kDouble));
  EXPECT_EQ(spec.To(test::TestDevice(1)).Zero().device(), test::TestDevice(1));
  for (const Spec& other :
       {Bounded(0, 2, {2}), Bounded(0, 1, {3}), spec.To(at::kDouble),
        spec.To(test::TestDevice(0)), Unbounded({2})}) {
    EXPECT_NE(spec, other);
  }
  spec.low().fill_(5);
  EXPECT_TRUE(Equal(spec.low(), Floats({0, 0})));
}

TEST(Spec, RefusesNonsense) {
  EXPECT_ERROR("above its high bound", Bounded(1, 0, {1}));
  EXPECT_ERROR("NaN", Bounded(kNan, 0, {1}));
  EXPECT_ERROR("does not fit uint8", Bounded(0, 256, {1}, at::kByte));
  EXPECT_ERROR("at least one category", Categorical(0));
  EXPECT_ERROR("bfloat16 cannot tell 1000 categories apart",
               Categorical(1000, {}, at::kBFloat16));
  EXPECT_ERROR("cannot project the shape [3]",
               Unbounded({2}).Project(at::zeros({3})));
}

TEST(Spec, Prints) {
  EXPECT_EQ(c10::str(Bounded(Floats({-1, 0}), Floats({2, 2}))),
            "Bounded(low=-1..0, high=2, shape=[2], dtype=float32, device=cpu)");
  EXPECT_EQ(c10::str(Categorical(3)),
            "Categorical(categories=3, shape=[], dtype=int64, device=cpu)");
}

}  // namespace
}  // namespace tandem
