// What a DistributedCollector refuses. Both throw ArgError.
#ifndef TANDEM_DISTRIBUTED_JOB_LIMITS_H_
#define TANDEM_DISTRIBUTED_JOB_LIMITS_H_

#include <cstdint>

#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/job.h"

namespace tandem::internal {

void CheckRanges(const Job& job, const ActorOptions& actors, int learners);

// For a learner with `shards` of the job's. The limits hold without actors too,
// so that a job never works with only some counts of them.
void CheckSizes(const Job& job, int64_t shards, int64_t unroll_bytes,
                int64_t weights_bytes);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_JOB_LIMITS_H_
