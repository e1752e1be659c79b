#include <cstdint>
#include <limits>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/arithmetic.h"
#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using testing::ElementsAre;

TEST(NonTensor, HoldsWhatJsonHolds) {
  EXPECT_EQ(NonTensor("é\n").AsString(), "é\n");
  EXPECT_EQ(NonTensor(int64_t{1} << 62).AsInteger(), int64_t{1} << 62);
  EXPECT_EQ(NonTensor(0.1).AsNumber(), 0.1);
  EXPECT_TRUE(NonTensor(true).AsBool());
  EXPECT_EQ(NonTensor::FromJson(R"({"b": 1, "a": [null]})"),
            NonTensor::FromJson(R"({"a":[null],"b":1})"));
  EXPECT_ERROR("is no string", NonTensor(1).AsString());
  EXPECT_ERROR("must be an int64", NonTensor(1.5).AsInteger());
  EXPECT_ERROR("not valid UTF-8", NonTensor("\xFF"));
  EXPECT_ERROR("must be finite",
               NonTensor(std::numeric_limits<double>::infinity()));
  EXPECT_ERROR("at most 32 deep",
               NonTensor::FromJson(std::string(100'000, '[')));
}

TEST(NonTensor, OneValueServesAWholeBatchUntilRowsDiffer) {
  TensorDict data({{"task", NonTensor("lift")}}, {3});
  EXPECT_EQ(data.GetNonTensor("task").AsString(), "lift");
  const TensorDict before = data.ShallowCopy();
  SetAt(data, "task", {1}, NonTensor("push"));
  EXPECT_THAT(
      data.GetNonTensor("task").Items(),
      ElementsAre(NonTensor("lift"), NonTensor("push"), NonTensor("lift")));
  EXPECT_ERROR("the values differ", data.GetNonTensor("task").AsString());
  EXPECT_ERROR("use GetNonTensor", data["task"]);
  EXPECT_ERROR("differ within the batch", Pad(data, {0, 1}));
  EXPECT_TRUE(Equal((data == before)["task"], test::Bools({1, 0, 1})));
  SetAt(data, "task", {1}, NonTensor("lift"));
  EXPECT_EQ(internal::NonTensorAccess::CodeOf(data.GetNonTensor("task"))
                .texts->size(),
            1);
}

}  // namespace
}  // namespace tandem
