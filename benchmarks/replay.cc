// Samples 256 of a million transitions. compare_replay.py sets it against
// TorchRL.
#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>

#include "benchmark/benchmark.h"
#include "tandem/replay/replay_buffer.h"

namespace tandem {
namespace {

constexpr int64_t kRows = 1'000'000;
constexpr int64_t kBatch = 256;

TensorDict Transitions(int64_t count) {
  return {{{"observation", at::randn({count, 17})},
           {"action", at::randn({count, 6})},
           {{"next", "observation"}, at::randn({count, 17})},
           {{"next", "reward"}, at::randn({count, 1})},
           {{"next", "done"}, at::zeros({count, 1}, at::kBool)}},
          {count}};
}

void Sample(benchmark::State& state, const Sampling& way) {
  at::set_num_threads(1);
  ReplayBuffer buffer({.capacity = kRows, .sampling = way});
  for (const TensorDict part = Transitions(kRows / 100); buffer.size() < kRows;)
    buffer.Extend(part);
  if (std::holds_alternative<PrioritizedSampling>(way))
    buffer.UpdatePriorities(at::arange(kRows), at::rand({kRows}).add(0.01));
  Rng rng(0);
  while (state.KeepRunning())
    benchmark::DoNotOptimize(buffer.Sample(kBatch, {.rng = &rng}));
}

BENCHMARK_CAPTURE(Sample, uniform, UniformSampling());
BENCHMARK_CAPTURE(Sample, prioritized, PrioritizedSampling());

}  // namespace
}  // namespace tandem
