#include "tandem/modules/q_values.h"

#include "gtest/gtest.h"
#include "tandem/tests/modules/masked_values.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Floats;
using test::Rows;
using test::Shares;

TEST(GreedyAction, TakesTheBestAllowedAndItsValue) {
  EXPECT_TRUE(Equal(Shares(*GreedyAction(4)), Floats({0, 1, 0, 0})));
  const TensorDict data = Rows();
  data["action_value"].requires_grad_();
  GreedyAction(4, {.mask = "mask"})
      ->Forward(data)["chosen_action_value"][0]
      .sum()
      .backward();
  EXPECT_EQ(data["action"][0].item<int>(), 2);
  EXPECT_TRUE(Equal(data["chosen_action_value"][0], Floats({5})));
  EXPECT_TRUE(Equal(data["action_value"].grad()[0], Floats({0, 0, 1, 0})));
  EXPECT_ERROR("must have 3 values", GreedyAction(3)->Forward(data));
}

TEST(Dueling, CentresTheAdvantagesOnTheValue) {
  const TensorDict data({{"v", Floats({10})}, {"a", Floats({1, 2, 6})}}, {});
  EXPECT_TRUE(Equal(Dueling("v", "a")->Forward(data)["action_value"],
                    Floats({8, 9, 13})));
  EXPECT_ERROR("must have the shape [1]", Dueling("a", "a")->Forward(data));
}

}  // namespace
}  // namespace tandem
