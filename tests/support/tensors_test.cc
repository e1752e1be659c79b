#include "tandem/tests/support/tensors.h"

#include <cmath>

#include "gtest/gtest.h"

namespace tandem::test {
namespace {

TEST(Near, TakesNanForEqualOnlyWhenAsked) {
  const at::Tensor nan = Floats({1, NAN});
  EXPECT_FALSE(Equal(nan, nan));
  EXPECT_FALSE(Equal(nan, nan.clone()));
  EXPECT_FALSE(Near(nan, nan.clone(), 1, 1));
  EXPECT_TRUE(Equal(nan, nan.clone(), Nan::kMatchesNan));
  EXPECT_FALSE(Near(nan, Floats({1, 2}), 1, 1, Nan::kMatchesNan));

  const TensorDict data({{{"a", "b"}, nan}}, {2});
  EXPECT_FALSE(Equal(data, data));
  EXPECT_TRUE(Equal(data, data, Nan::kMatchesNan));
}

TEST(Near, HoldsValuesShapesAndDtypes) {
  EXPECT_TRUE(Near(Floats({1, 100}), Floats({1.1, 101}), 0.2, 0.01));
  EXPECT_FALSE(Near(Floats({1, 100}), Floats({1.1, 101}), 0.2));
  EXPECT_FALSE(Equal(Floats({1}), Floats({1, 1})));
  EXPECT_FALSE(Equal(Floats({1}), Longs({1})));
  EXPECT_FALSE(Equal(Longs({(1LL << 53) + 1}), Longs({1LL << 53})));
}

}  // namespace
}  // namespace tandem::test
