// One step of two CartPoles, with resets, in two worker processes: native ones,
// and Gymnasium's. compare_workers.py sets them against Python.

#include <ATen/Parallel.h>
#include <ATen/ops/randint.h>

#include <memory>
#include <vector>

#include "benchmark/benchmark.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/models/layers.h"
#include "tandem/modules/module.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"

namespace tandem {
namespace {

constexpr int64_t kSteps = 1009;

// Nearly uniform, and far cheaper than a step of the workers.
ModulePtr CheapPolicy() {
  return Sequential({internal::Slice("observation", 0, 2, "logits"),
                     SampleCategorical("logits", "action")});
}

std::unique_ptr<Env> Native() {
  return ParallelEnv(2, "CartPole-v1", {.batch = 2});
}

std::unique_ptr<Env> Gym() {
  return ParallelEnv(2, "gym:CartPole-v1", {.batch = 2}, WorkerKind::kThread);
}

// The default, without workers: both in one Python process.
std::unique_ptr<Env> GymInOne() {
  return MakeEnv("gym:CartPole-v1", {.batch = 2});
}

// As a collector steps it.
void Collected(benchmark::State& state, std::unique_ptr<Env> (*make)()) {
  at::set_num_threads(1);
  const std::unique_ptr<Env> env = make();
  Collector collector(*env, CheapPolicy(), {.steps = kSteps});
  for (uint64_t seed = 0; state.KeepRunningBatch(kSteps); ++seed)
    collector.Collect(Rng(seed));
}

// By Step and Advance, which make new containers.
void ByHand(benchmark::State& state, std::unique_ptr<Env> (*make)()) {
  at::set_num_threads(1);
  const std::unique_ptr<Env> env = make();
  const std::vector<at::Tensor> actions =
      at::randint(2, {kSteps, 2}, at::kLong).unbind();
  TensorDict data = env->Reset();
  for (size_t t = 0; state.KeepRunning(); ++t)
    data = env->Advance(env->Step(data.Set("action", actions[t % kSteps])));
}

void StartUp(benchmark::State& state) {
  for ([[maybe_unused]] const auto iteration : state) Native()->Reset();
}

BENCHMARK_CAPTURE(Collected, native, Native)->UseRealTime();
BENCHMARK_CAPTURE(ByHand, native, Native)->UseRealTime();
BENCHMARK_CAPTURE(Collected, gym, Gym)->UseRealTime();
BENCHMARK_CAPTURE(Collected, gym_in_one, GymInOne)->UseRealTime();
BENCHMARK(StartUp)->UseRealTime();

}  // namespace
}  // namespace tandem
