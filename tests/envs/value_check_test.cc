#include "tandem/envs/core/value_check.h"

#include <ATen/ops/stack.h>

#include <cmath>

#include "gtest/gtest.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/expect.h"

namespace tandem::internal {
namespace {

// Checks two rows of three steps, which are zeros but for one value.
void CheckWith(const Key& key, double value) {
  const EnvSpecs specs =
      Batched({.observation = Composite{{"place", Bounded(-1, 1, {2})},
                                        {"angle", Unbounded({1}, at::kDouble)},
                                        {"doors", MultiCategorical({2, 4})},
                                        {"unused", Unbounded({1})}},
               .action = Categorical(2)},
              2);
  const TensorDict steps = ZeroRoot(specs)
                               .Set("next", ZeroNext(specs))
                               .Apply(
                                   [](const at::Tensor& leaf) {
                                     return at::stack({leaf, leaf, leaf});
                                   },
                                   {3, 2});
  const ValueCheck check(specs, {"place", "angle", "doors"},
                         Transpose(steps, 0, 1));
  steps.Get(key)[2][1][0].fill_(value);
  check.Run();
}

TEST(ValueCheck, NamesTheKeyAndTheValue) {
  EXPECT_ERROR(R"("place" the value nan)", CheckWith("place", NAN));
  EXPECT_ERROR(R"("angle" the value nan)", CheckWith("angle", NAN));
  EXPECT_ERROR(R"("next/reward" the value inf)",
               CheckWith({"next", "reward"}, INFINITY));
  EXPECT_ERROR(R"("doors" the value 2, which is outside)",
               CheckWith("doors", 2));
  EXPECT_ERROR(R"("doors" the value -1, which is outside)",
               CheckWith("doors", -1));
}

TEST(ValueCheck, LetsPassWhatDoesNoHarm) {
  EXPECT_NO_THROW(CheckWith("place", 7));
  EXPECT_NO_THROW(CheckWith("unused", NAN));
  EXPECT_NO_THROW(CheckWith({"next", "place"}, NAN));
}

}  // namespace
}  // namespace tandem::internal
