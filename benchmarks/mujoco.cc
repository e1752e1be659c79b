// MuJoCo's robots on two cores: stepped by two threads with random actions, and
// collected through Asio by one actor process or two. An item is one step of
// one robot.

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "benchmark/benchmark.h"
#include "tandem/base/heap.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/distributed/shard_runner.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/collector.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"

namespace tandem {
namespace {

void Step(benchmark::State& state, const char* id) {
  constexpr int64_t kEnvs = 64;
  constexpr int64_t kSteps = 50;
  const std::unique_ptr<Env> env =
      ParallelEnv(2, id, {.batch = kEnvs}, WorkerKind::kThread);
  Collector collector(*env, nullptr, {.steps = kSteps});
  Rng rng(0);
  // A robot touches nothing in the first steps of an episode.
  collector.Collect(rng.Split());
  for ([[maybe_unused]] auto round : state) collector.Collect(rng.Split());
  state.SetItemsProcessed(state.iterations() * kEnvs * kSteps);
}

// With the shards and the policy of configs/halfcheetah_ppo.yaml, and no lag.
void Actors(benchmark::State& state) {
  internal::KeepFreedMemory();
  const Job job = {.env_id = "HalfCheetah-v5",
                   .shards = 2,
                   .envs_per_shard = 8,
                   .unroll_length = 128};
  const Model model = MakeModel(
      job.model_id, internal::MakeShardEnv(job).env->specs(), {}, Rng(0));
  const int count = static_cast<int>(state.range(0));
  const auto collector =
      DistributedCollector::Create(job, {.count = count, .min_count = count})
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

BENCHMARK_CAPTURE(Step, HalfCheetah, "HalfCheetah-v5")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Step, Ant, "Ant-v5")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(Actors)->ArgName("count")->Arg(1)->Arg(2)->UseRealTime()->Unit(
    benchmark::kMillisecond);

}  // namespace
}  // namespace tandem
