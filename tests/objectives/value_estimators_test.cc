#include "tandem/objectives/gae.h"

#include <ATen/Context.h>
#include <ATen/ops/rand.h>

#include <cmath>
#include <cstdint>

#include "gtest/gtest.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/support/test_device.h"

namespace tandem {
namespace {

constexpr int64_t kRows = 6;
constexpr int64_t kSteps = 25;

ModulePtr Value() {
  return Wrap([](const at::Tensor& x) { return x.mul(3); }, {"observation"},
              {"state_value"});
}

// Each "next" is unrelated to the following step, so that taking one for the
// other shows.
TensorDict RandomRollout() {
  at::manual_seed(0);
  const auto column = [] { return at::rand({kRows, kSteps, 1}); };
  const at::Tensor terminated = column().lt(0.15);
  return {{{"observation", column()},
           {{"next", "observation"}, column()},
           {{"next", "reward"}, column()},
           {{"next", "terminated"}, terminated},
           {{"next", "done"}, terminated.logical_or(column().lt(0.15))}},
          {kRows, kSteps}};
}

// The definition: the discounted sum of TD errors to the episode's end.
double NaiveAdvantage(const TensorDict& rollout, int64_t row, int64_t start,
                      const GaeOptions& options) {
  double sum = 0;
  for (int64_t t = start; t < kSteps; ++t) {
    const auto at = [&](const Key& key) {
      return rollout[key][row][t].item<double>();
    };
    const double future =
        at({"next", "terminated"}) == 1 ? 0 : 3 * at({"next", "observation"});
    sum += std::pow(options.gamma * options.lambda, t - start) *
           (at({"next", "reward"}) + options.gamma * future -
            3 * at("observation"));
    if (at({"next", "done"}) == 1) break;
  }
  return sum;
}

TEST(Gae, MatchesTheDefinitionInFloat64) {
  for (const GaeOptions options :
       {GaeOptions{}, GaeOptions{.gamma = 1, .lambda = 1},
        GaeOptions{.gamma = 0.5, .lambda = 0}}) {
    TensorDict rollout = RandomRollout();
    Gae(*Value(), rollout, options);
    for (int64_t row = 0; row < kRows; ++row) {
      for (int64_t t = 0; t < kSteps; ++t) {
        ASSERT_NEAR(rollout["advantage"][row][t].item<double>(),
                    NaiveAdvantage(rollout, row, t, options), 1e-5)
            << row << ", " << t;
      }
    }
    EXPECT_TRUE(test::Near(rollout["value_target"],
                           rollout["advantage"].add(rollout["observation"], 3),
                           1e-5));
  }
}

TEST(Gae, WorksWithOneBatchDimAndOnAnyDevice) {
  TensorDict all = RandomRollout();
  TensorDict one = Index(all, {2}).To(test::TestDevice(1));
  Gae(*Value(), all);
  Gae(*Value(), one);
  EXPECT_TRUE(test::Equal(one, Index(all, {2})));
}

TEST(Gae, RefusesShapesThatWouldBroadcast) {
  TensorDict rollout =
      RandomRollout().Set({"next", "reward"}, at::rand({kRows, kSteps}));
  EXPECT_ERROR(R"("next/reward" to have the shape [6, 25, 1])",
               Gae(*Value(), rollout));
}

}  // namespace
}  // namespace tandem
