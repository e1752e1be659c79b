#include "tandem/kernels/categorical.h"

#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/randn.h>

#include <cstdint>
#include <limits>
#include <span>

#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/modules/distributions.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal::kernels {
namespace {

struct Picked {
  at::Tensor action;
  at::Tensor log_prob;
};

Picked Pick(const at::Tensor& logits, Rng* rng) {
  Picked picked = {.action = at::empty({logits.size(0)}, at::kLong),
                   .log_prob = at::empty({logits.size(0)})};
  PickCategories(logits.const_data_ptr<float>(), logits.size(1), rng,
                 std::span(picked.action.data_ptr<int64_t>(), logits.size(0)),
                 picked.log_prob.data_ptr<float>());
  return picked;
}

TEST(PickCategories, AgreesWithTheDistribution) {
  at::manual_seed(0);
  for (const int64_t categories : {1, 2, 3, 17}) {
    const at::Tensor logits = at::randn({500, categories}).mul(3).add(100);
    const CategoricalDistribution distribution(logits);
    Rng rng(1);
    Rng same = rng;
    const Picked drawn = Pick(logits, &rng);
    EXPECT_TRUE(test::Equal(drawn.action, distribution.Sample(same)));
    EXPECT_TRUE(
        test::Near(drawn.log_prob, distribution.LogProb(drawn.action), 1e-5));
    EXPECT_TRUE(test::Equal(Pick(logits, nullptr).action, distribution.Mode()));
  }
}

TEST(PickCategories, NeverPicksAMaskedCategory) {
  constexpr double kMasked = -std::numeric_limits<double>::infinity();
  Rng rng(0);
  const at::Tensor action =
      Pick(test::Floats({kMasked, 0, kMasked, 0, kMasked}).repeat({20'000, 1}),
           &rng)
          .action;
  EXPECT_TRUE(action.eq(1).logical_or(action.eq(3)).all().item<bool>());
}

TEST(PickCategories, NanGivesAValidActionAndANanScore) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  Rng rng(0);
  const Picked picked =
      Pick(test::Floats({kNan, 0, 0, kNan}).view({2, 2}), &rng);
  EXPECT_TRUE(
      picked.action.ge(0).logical_and(picked.action.le(1)).all().item<bool>());
  EXPECT_TRUE(picked.log_prob.isnan().all().item<bool>());
}

}  // namespace
}  // namespace tandem::internal::kernels
