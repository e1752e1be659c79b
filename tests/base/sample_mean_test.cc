#include "tandem/base/sample_mean.h"

#include <cmath>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace tandem::internal {
namespace {

TEST(SampleMean, HasStudentsInterval) {
  const SampleMean three = SampleMean::Of(std::vector{1.0, 2.0, 6.0});
  EXPECT_EQ(three.mean, 3);
  EXPECT_NEAR(three.margin(), 4.3027 * std::sqrt(7.0 / 3), 1e-9);
  for (const auto& [freedom, quantile] : {std::pair(1, 12.7062),
                                          {7, 2.3646},
                                          {8, 2.3060},
                                          {29, 2.0452},
                                          {99, 1.9842}}) {
    EXPECT_NEAR((SampleMean{freedom + 1, 0, std::sqrt(freedom)}.margin()),
                quantile, 1e-4);
  }
  EXPECT_TRUE(std::isnan(SampleMean::Of(std::vector{1.0}).margin()));
}

}  // namespace
}  // namespace tandem::internal
