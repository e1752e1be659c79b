#include "tandem/replay/sum_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/base/rng.h"

namespace tandem::internal {
namespace {

TEST(SumTree, FindsWhatALinearSearchDoes) {
  Rng rng(0);
  for (const int64_t size : {1, 8, 9, 64, 600}) {
    SumTree tree(size);
    std::vector<double> weights(size);
    for (int change = 0; change < 300; ++change) {
      const int64_t slot = rng.Integer(0, size - 1);
      tree.Set(slot, weights[slot] = static_cast<double>(rng.Integer(0, 3)));
      if (change % 3 != 0) continue;
      tree.Refresh();
      std::vector<int64_t> units;
      double least = std::numeric_limits<double>::infinity();
      for (int64_t i = 0; i < size; ++i) {
        units.insert(units.end(), static_cast<size_t>(weights[i]), i);
        if (weights[i] > 0) least = std::min(least, weights[i]);
      }
      std::vector<double> shares(units.size());
      for (size_t i = 0; i < units.size(); ++i) {
        shares[i] =
            (static_cast<double>(i) + 0.5) / static_cast<double>(units.size());
      }
      ASSERT_EQ(tree.Find(shares), units);
      ASSERT_EQ(tree.least(), least);
    }
  }
}

TEST(SumTree, NeitherEndLeadsToASlotWithoutWeight) {
  Rng rng(1);
  for (int trial = 0; trial < 2000; ++trial) {
    SumTree tree(500);
    for (int i = 0; i < 20; ++i)
      tree.Set(rng.Integer(3, 99), std::exp(10 * rng.Normal() / 3));
    tree.Refresh();
    for (const int64_t slot : tree.Find({0, std::nextafter(1.0, 0)}))
      ASSERT_GT(tree.weight(slot), 0);
  }
}

}  // namespace
}  // namespace tandem::internal
