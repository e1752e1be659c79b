// How shards and actors are shared out among learners. Each works its own share
// out alone.
#ifndef TANDEM_DISTRIBUTED_LEARNER_INDEX_RANGE_H_
#define TANDEM_DISTRIBUTED_LEARNER_INDEX_RANGE_H_

#include <cstdint>

namespace tandem::internal {

struct IndexRange {
  int64_t first = 0;
  int64_t count = 0;

  int64_t end() const { return first + count; }
  bool Has(int64_t index) const { return index >= first && index < end(); }
};

constexpr IndexRange ShardsOfRank(int64_t rank, int64_t ranks, int64_t shards) {
  const int64_t first = rank * shards / ranks;
  return {first, (rank + 1) * shards / ranks - first};
}

// Each rank gets one, and the rest go in proportion to shards. With fewer
// actors than ranks, one serves several.
constexpr IndexRange ActorsOfRank(int64_t rank, int64_t ranks, int64_t shards,
                                  int64_t actors) {
  if (actors < ranks) return {rank * actors / ranks, actors > 0 ? 1 : 0};
  const IndexRange own = ShardsOfRank(rank, ranks, shards);
  const int64_t before = (actors - ranks) * own.first / shards;
  return {rank + before, 1 + (actors - ranks) * own.end() / shards - before};
}

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_INDEX_RANGE_H_
