#ifndef TANDEM_DISTRIBUTED_LEARNER_POSITION_H_
#define TANDEM_DISTRIBUTED_LEARNER_POSITION_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "tandem/distributed/job.h"
#include "tandem/distributed/learner/index_range.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// How many rounds old an unroll's weights may be.
inline int64_t LagOf(const Job& job) {
  return job.mode == ScheduleMode::kAsync ? job.max_lag : job.lag;
}

// How far a learner has consumed its share of a job: all that collecting needs
// to go on from there. No tensor in it is ever written to.
struct CollectorState {
  struct Shard {
    int64_t unrolls = 0;
    std::optional<TensorDict> snapshot;

    bool lost() const { return unrolls > 0 && !snapshot; }
  };

  int64_t rounds = 0;
  int64_t first_shard = 0;
  std::vector<Shard> shards;
  // Those that were published for the last rounds, as far as the lag reaches.
  std::deque<TensorDict> weights;
};

// Only the part with shard 0 has the weights.
TensorDict SavePosition(const CollectorState& position, const Job& job);

// From the parts of all learners, however many there were. Throws if they are
// of another job, or incomplete.
CollectorState LoadPosition(const std::vector<TensorDict>& parts,
                            const Job& job, IndexRange shards);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_POSITION_H_
