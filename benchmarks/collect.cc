// Workload W2 of docs/performance.md: collecting CartPole with a 64-64 tanh
// policy, in one process and one thread. Each round's data is copied out, as a
// training loop gets it.

#include "absl/status/status.h"
#include "benchmark/benchmark.h"
#include "tandem/base/heap.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/distributed/shard_runner.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"

namespace tandem {
namespace {

void Collect(benchmark::State& state) {
  internal::KeepFreedMemory();
  SetKernelsEnabled(state.range(1) != 0);
  const Job job = {.env_id = "CartPole-v1",
                   .shards = 1,
                   .envs_per_shard = state.range(0),
                   .unroll_length = 128};
  const Model model = MakeModel(
      job.model_id, internal::MakeShardEnv(job).env->specs(), {}, Rng(0));
  const auto collector = DistributedCollector::Create(job).value();
  for ([[maybe_unused]] auto round : state) {
    absl::Status status = collector->Publish(Weights(*model.policy));
    status.Update(collector->Next().status());
    if (!status.ok()) state.SkipWithError(status.ToString());
  }
  state.SetItemsProcessed(state.iterations() * job.envs_per_shard *
                          job.unroll_length);
}

BENCHMARK(Collect)
    ->ArgNames({"envs", "kernels"})
    ->ArgsProduct({{64, 1024}, {1, 0}})
    ->MinWarmUpTime(0.1)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tandem
