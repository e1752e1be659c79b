#include "tandem/envs/rollouts/evaluate.h"

#include <cmath>

#include "gtest/gtest.h"
#include "tandem/envs/registry.h"
#include "tandem/tests/envs/small_policies.h"

namespace tandem {
namespace {

using test::Constant;

TEST(Evaluate, CountsOnlyEachRowsFirstEpisode) {
  const auto env = MakeEnv("Counter", {.batch = 3});
  // The episodes last 2, 3, 4, and again 2 and 3 steps.
  const internal::Evaluation result =
      internal::Evaluate(*env, Constant(1), {.episodes = 5}, Rng(0));
  EXPECT_DOUBLE_EQ(result.returns.mean, 2.8);
  EXPECT_DOUBLE_EQ(result.returns.deviation, std::sqrt(0.56));
  EXPECT_EQ(result.episodes_cut, 0);
}

TEST(Evaluate, CutsAnEndlessEpisode) {
  const auto env = MakeEnv("Corridor", {.batch = 2});
  const internal::Evaluation result = internal::Evaluate(
      *env, Constant(0), {.episodes = 2, .max_steps = 50}, Rng(0));
  EXPECT_EQ(result.returns.mean, -50);
  EXPECT_EQ(result.episodes_cut, 2);
}

}  // namespace
}  // namespace tandem
