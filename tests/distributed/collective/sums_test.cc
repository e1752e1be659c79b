#include "tandem/distributed/collective/sums.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>

#include <chrono>
#include <semaphore>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/distributed/collective/backend.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/ranks.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

// The larger size takes several rounds in shared memory, and two over sockets.
TEST(SumInOrder, GivesTheSameBitsHoweverTheTermsAreDealtAndCarried) {
  at::manual_seed(0);
  for (const int64_t size : {5, 100'003}) {
    const at::Tensor t = at::randn({6, size}).mul(5).exp();
    const at::Tensor expected =
        t[0].add(t[1]).add(t[2].add(t[3])).add(t[4].add(t[5]));
    for (const int ranks : {1, 2, 3, 6}) {
      for (const std::string interface : {"", "lo"}) {
        const auto add = [&](Group& group) {
          const std::vector<at::Tensor> own =
              t.chunk(ranks)[group.rank()].clone().unbind();
          int calls = 0;
          ASSERT_OK(SumInOrder(group, own, [&] { ++calls; }));
          EXPECT_EQ(calls, ranks > 1 ? 1 : 0);
          for (const at::Tensor& sum : own)
            EXPECT_TRUE(sum.equal(expected)) << ranks << interface;
          if (ranks == 1) return;
          EXPECT_OK(WithBackend(group, [&](Backend& backend) {
            EXPECT_EQ(backend.SharesMemory(), interface.empty());
          }));
        };
        test::OnRanks(ranks, add, /*timeout_s=*/60, interface);
      }
    }
  }
}

// The other ranks get their sums while rank 0 is still at its work.
TEST(SumInOrder, DoesOtherWorkWhileTheDataTravels) {
  for (const std::string interface : {"", "lo"}) {
    std::counting_semaphore<> finished(0);
    const auto add = [&](Group& group) {
      const at::Tensor own = test::Floats({1, 2});
      int calls = 0;
      ASSERT_OK(SumInOrder(group, {&own, 1}, [&] {
        ++calls;
        for (int others = 2; group.rank() == 0 && others > 0; --others)
          EXPECT_TRUE(finished.try_acquire_for(std::chrono::seconds(20)));
      }));
      finished.release();
      EXPECT_EQ(calls, 1);
      EXPECT_TRUE(test::Equal(own, test::Floats({3, 6})));
    };
    test::OnRanks(3, add, /*timeout_s=*/60, interface);
  }
}

TEST(SumInOrder, RanksThatAddUpOtherSizesGetAnError) {
  test::OnRanks(2, [](Group& group) {
    const at::Tensor own = test::Counting({3 + group.rank()});
    EXPECT_THAT(std::string(SumInOrder(group, {&own, 1}).message()),
                testing::HasSubstr("one with another size"));
  });
}

}  // namespace
}  // namespace tandem::internal
