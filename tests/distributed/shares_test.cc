#include <cstdint>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/distributed/learner/index_range.h"

namespace tandem::internal {
namespace {

TEST(Shares, EveryRankHasShardsAndActorsInProportion) {
  for (int64_t ranks = 1; ranks < 7; ++ranks) {
    for (int64_t shards = ranks; shards < 20; ++shards) {
      for (int64_t actors = 1; actors < 30; ++actors) {
        IndexRange last_shards;
        IndexRange last_actors;
        for (int64_t rank = 0; rank < ranks; ++rank) {
          const IndexRange own = ShardsOfRank(rank, ranks, shards);
          const IndexRange serving = ActorsOfRank(rank, ranks, shards, actors);
          ASSERT_EQ(own.first, last_shards.end());
          ASSERT_THAT(own.count - shards / ranks, testing::AnyOf(0, 1));
          ASSERT_THAT(last_actors.end() - serving.first,
                      testing::AnyOf(0, actors < ranks ? 1 : 0));
          ASSERT_GE(serving.count, 1);
          ASSERT_LT(std::abs(serving.count * shards - actors * own.count),
                    2 * shards);
          last_shards = own;
          last_actors = serving;
        }
        ASSERT_EQ(last_shards.end(), shards);
        ASSERT_EQ(last_actors.end(), actors);
      }
    }
  }
}

}  // namespace
}  // namespace tandem::internal
