#include "tandem/tensordict/arithmetic.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/reductions.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/tensordict/samples.h"

namespace tandem {
namespace {

using test::Counting;
using test::Equal;
using test::Floats;
using test::Longs;
using test::Other;
using test::Sample;
using test::TestDevice;
using testing::ElementsAre;

TEST(Arithmetic, TakesContainersNumbersAndOneValueForEachRow) {
  EXPECT_TRUE(Equal((Sample() + Other())["a"], Floats({11, 4})));
  EXPECT_TRUE(Equal((1 - Sample() / 2)["a"], Floats({0.5, 0})));
  EXPECT_TRUE(Equal((-Sample() * Floats({0, 2}))[{"n", "b"}].flatten(),
                    Floats({0, 0, 0, -6, -8, -10})));
  EXPECT_EQ((Sample().To(at::kByte) * 2)["a"].scalar_type(), at::kByte);
  EXPECT_EQ((Sample().To(TestDevice(1)) * Floats({1, 2}))["a"].device(),
            TestDevice(1));
  EXPECT_ERROR("does not broadcast to the batch size",
               Sample() * Floats({1, 2, 3}));
  EXPECT_ERROR(R"(cannot calculate with "n/b")",
               Sample() + Other().Set({"n", "b"}, Counting({2, 4})));
}

TEST(Arithmetic, BatchSizesBroadcastAndLazinessMakesNoDifference) {
  const at::Tensor x = Counting({3, 3});
  const TensorDict dense({{"x", x}}, {3});
  const TensorDict lazy =
      LazyStack({TensorDict().Set("x", x[0]), TensorDict().Set("x", x[1]),
                 TensorDict().Set("x", x[2])});
  for (const TensorDict& data : {dense, lazy}) {
    EXPECT_TRUE(AllEqual(Mean(data, 0) - data,
                         TensorDict({{"x", x.mean(0).sub(x)}}, {3})));
    EXPECT_TRUE(Equal((data - Mean(data))["x"], x.sub(4)));
    EXPECT_TRUE(Equal((data - Max(data, Over::Features()))["x"],
                      x.sub(x.amax(1, true))));
  }
  EXPECT_TRUE(Equal((TensorDict({{"x", x}}, {3, 3}) * Floats({0, 1, 2}))["x"],
                    x.mul(Floats({0, 1, 2}))));
  EXPECT_ERROR("do not broadcast together", dense + Sample());
}

TEST(Arithmetic, InPlaceWritesAllTensorsOrNone) {
  TensorDict data = Sample();
  const at::Tensor held = data["a"];
  ((data += Other()) -= 1) *= 2;
  EXPECT_TRUE(Equal(held, Floats({20, 6})));
  EXPECT_ERROR(R"(a float32 result into "count")",
               data.Set("count", Longs({1, 2})) /= 2);
  EXPECT_TRUE(Equal(held, Floats({20, 6})));
  Fill(data, 3);
  EXPECT_TRUE(AllEqual(data, FullLike(data, 3)));
  EXPECT_TRUE(Equal(held, Floats({3, 3})));
}

TEST(Arithmetic, CarriesGradients) {
  const at::Tensor weight = Floats({3, 4}).requires_grad_();
  TensorDict data = Sample().Select({"a"});
  data *= weight;
  data *= weight;
  EXPECT_FALSE(Detach(data)["a"].requires_grad());
  AllElements(data).sum().backward();
  EXPECT_TRUE(Equal(weight.grad(), Floats({6, 16})));
}

TEST(Comparison, GivesContainersOfBools) {
  EXPECT_TRUE(Equal((Sample() == Other())["a"], test::Bools({0, 1})));
  EXPECT_TRUE(Equal((~(Sample() < 2) & (Sample() <= Other()))["a"],
                    test::Bools({0, 1})));
  EXPECT_TRUE(All((Sample() >= 1) | (Sample() != 1)));
  EXPECT_FALSE(All(Sample() > 0));
  EXPECT_TRUE(Any(Sample() > 4));
  EXPECT_FALSE(Any(Sample() > 5));
}

TEST(Comparison, OfWholeContainersNeverThrows) {
  EXPECT_TRUE(AllEqual(Sample(), Sample().To(TestDevice(0))));
  EXPECT_TRUE(AllClose(Sample() * 1.000001, Sample()));
  for (const TensorDict& different :
       {Sample() * 1.000001, Sample().To(at::kDouble), Sample().Select({"a"}),
        Sample().Set("n", Counting({2})), Sample().Set("tag", NonTensor(1)),
        TensorDict().Update(Sample())}) {
    EXPECT_FALSE(AllEqual(Sample(), different)) << different;
  }
}

TEST(Reductions, OverEverythingABatchDimOrTheFeatures) {
  const Key b = {"n", "b"};
  EXPECT_EQ(Sum(Sample())[b].item<float>(), 15);
  EXPECT_TRUE(
      Equal(Mean(Sample().To(at::kInt), 0)[b], Floats({1.5, 2.5, 3.5})));
  EXPECT_TRUE(
      Equal(Max(Sample(), {-1, true})[b], Floats({3, 4, 5}).view({1, 3})));
  EXPECT_TRUE(Equal(Prod(Sample(), Over::Features())[b], Floats({0, 60})));
  EXPECT_TRUE(Equal(Min(Sample(), Over::Features())["a"], Floats({1, 2})));
  EXPECT_TRUE(Equal(Var(Sample(), 0)[b], Floats({4.5, 4.5, 4.5})));
  EXPECT_TRUE(Equal(Std(Sample(), Over::Features())[b], Floats({1, 1})));
  EXPECT_TRUE(Equal(All(Sample(), Over::Features())[b], test::Bools({0, 1})));
  EXPECT_TRUE(Equal(Any(Sample() > 3, 0)[b], test::Bools({0, 1, 1})));
  EXPECT_THAT(Sum(Sample().Set("tag", NonTensor("x")), 0).Keys(),
              ElementsAre("a", "n"));
}

}  // namespace
}  // namespace tandem
