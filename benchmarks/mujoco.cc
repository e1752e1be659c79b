// MuJoCo's robots on two cores: stepped by two threads with random actions, and
// collected over TCP by one actor process or two. An item is one step of
// one robot.

#include <cstdint>
#include <functional>
#include <memory>
#include <thread>

#include "benchmark/benchmark.h"
#include "tandem/benchmarks/rounds.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"

namespace tandem {
namespace {

constexpr int64_t kEnvs = 64;
constexpr int64_t kSteps = 50;

void Time(benchmark::State& state, const std::function<void(Rng)>& collect) {
  Rng rng(0);
  // A robot touches nothing in the first steps of an episode.
  collect(rng.Split());
  for ([[maybe_unused]] auto round : state) collect(rng.Split());
  state.SetItemsProcessed(state.iterations() * kEnvs * kSteps);
}

// Each thread has half of the robots, and waits for the other only at the end
// of an unroll, as shards do.
void Step(benchmark::State& state, const char* id) {
  const std::unique_ptr<Env> left = MakeEnv(id, {.batch = kEnvs / 2});
  const std::unique_ptr<Env> right = MakeEnv(id, {.batch = kEnvs / 2});
  Collector first(*left, nullptr, {.steps = kSteps});
  Collector second(*right, nullptr, {.steps = kSteps});
  Time(state, [&](const Rng& rng) {
    const std::jthread other([&] { second.Collect(rng.Fork(1)); });
    first.Collect(rng.Fork(0));
  });
}

// One batch with two thread workers, which wait for each other at every step.
void Lockstep(benchmark::State& state, const char* id) {
  const std::unique_ptr<Env> env =
      ParallelEnv(2, id, {.batch = kEnvs}, WorkerKind::kThread);
  Collector collector(*env, nullptr, {.steps = kSteps});
  Time(state, [&](const Rng& rng) { collector.Collect(rng); });
}

// With the shards and the policy of configs/halfcheetah_ppo.yaml, and no lag.
void Actors(benchmark::State& state) {
  const Job job = {.env_id = "HalfCheetah-v5",
                   .shards = 2,
                   .envs_per_shard = 8,
                   .unroll_length = 128};
  TimeRounds(state, job, static_cast<int>(state.range(0)));
}

BENCHMARK_CAPTURE(Step, HalfCheetah, "HalfCheetah-v5")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Step, Ant, "Ant-v5")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Lockstep, HalfCheetah, "HalfCheetah-v5")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(Lockstep, Ant, "Ant-v5")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(Actors)->ArgName("count")->Arg(1)->Arg(2)->UseRealTime()->Unit(
    benchmark::kMillisecond);

}  // namespace
}  // namespace tandem
