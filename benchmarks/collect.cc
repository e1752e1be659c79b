// Workload W2 of docs/performance.md: collecting CartPole with a 64-64 tanh
// policy, in this process or in actors. Each round's data is copied out, as a
// training loop gets it.

#include <ATen/ops/randn.h>

#include <algorithm>
#include <vector>

#include "benchmark/benchmark.h"
#include "tandem/benchmarks/rounds.h"
#include "tandem/kernels/mlp.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/fused/mlp_node.h"
#include "tandem/modules/mlp.h"

namespace tandem {
namespace {

constexpr int64_t kSteps = 128;

void Collect(benchmark::State& state) {
  SetKernelsEnabled(state.range(2) != 0);
  const auto actors = static_cast<int>(state.range(3));
  const int shards = std::max(actors, 1);
  const Job job = {.env_id = "CartPole-v1",
                   .shards = shards,
                   .envs_per_shard = state.range(0) / shards,
                   .unroll_length = kSteps,
                   .actor_threads = static_cast<int>(state.range(1))};
  TimeRounds(state, job, actors);
}

// The same network on as many rows, with no sampler, environment or buffers.
void BareKernels(benchmark::State& state) {
  const int64_t rows = state.range(0);
  const Mlp mlp(4, {64, 64}, 2);
  const internal::MlpLayers& layers = internal::LayersOf(*mlp);
  const internal::kernels::PackedMlp packed(internal::KernelLayers(layers),
                                            internal::KernelActivation(layers),
                                            /*trainable=*/false);
  const at::Tensor input = at::randn({rows, 4});
  std::vector<float> logits(rows * 2);
  for ([[maybe_unused]] auto step : state) {
    packed.Forward(input.const_data_ptr<float>(), rows, logits.data(),
                   /*saved=*/nullptr);
  }
  state.SetItemsProcessed(state.iterations() * rows);
}

BENCHMARK(BareKernels)->ArgName("envs")->Arg(64)->Arg(1024)->UseRealTime();
BENCHMARK(Collect)
    ->ArgNames({"envs", "threads", "kernels", "actors"})
    ->ArgsProduct({{64, 1024}, {1, 2}, {1}, {0}})
    ->ArgsProduct({{64, 1024}, {1}, {1}, {2}})
    ->ArgsProduct({{64, 1024}, {1}, {0}, {0}})
    ->MinWarmUpTime(0.1)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tandem
