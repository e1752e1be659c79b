#include "tandem/tensordict/shape_ops.h"

#include <optional>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/support/test_device.h"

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

TEST(Reshape, ActsOnBatchDimsAlone) {
  EXPECT_TRUE(Equal(Reshape(Stack({First(), Second()}), {-1}),
                    Cat({First(), Second()})));
  EXPECT_ERROR("invalid", Reshape(First(), {6}));
}

}  // namespace
}  // namespace tandem
