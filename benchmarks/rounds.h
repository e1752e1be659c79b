#ifndef TANDEM_BENCHMARKS_ROUNDS_H_
#define TANDEM_BENCHMARKS_ROUNDS_H_

#include <algorithm>

#include "absl/status/status.h"
#include "benchmark/benchmark.h"
#include "tandem/base/process/heap.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"

namespace tandem {

// Times a job's rounds, after one in which its actors start. An item is a
// frame.
inline void TimeRounds(benchmark::State& state, const Job& job, int actors) {
  internal::KeepFreedMemory();
  const Model model = MakeModel(
      job.model_id, internal::MakeShardEnv(job).env->specs(), {}, Rng(0));
  const auto collector =
      DistributedCollector::Create(
          job, {.count = actors, .min_count = std::max(actors, 1)})
          .value();
  const auto collect = [&] {
    absl::Status status = collector->Publish(Weights(*model.policy));
    status.Update(collector->Next().status());
    if (!status.ok()) state.SkipWithError(status.ToString());
  };
  collect();
  for ([[maybe_unused]] auto round : state) collect();
  state.SetItemsProcessed(state.iterations() * job.shards * job.envs_per_shard *
                          job.unroll_length);
}

}  // namespace tandem

#endif  // TANDEM_BENCHMARKS_ROUNDS_H_
