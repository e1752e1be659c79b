// How fast an unroll gets from the host to a GPU. Without one, each case says
// that it was skipped.

#include "tandem/distributed/learner/upload.h"

#include <ATen/ops/zeros.h>

#include <cstdint>
#include <exception>

#include "benchmark/benchmark.h"
#include "tandem/distributed/device/devices.h"

namespace tandem {
namespace {

void UploadUnroll(benchmark::State& state) {
  at::Device device = at::kCPU;
  try {
    device = internal::FindDevice("cuda:0");
  } catch (const std::exception& error) {
    state.SkipWithMessage(error.what());
    return;
  }
  const int64_t rows = state.range(0);
  const at::Tensor observation = at::zeros({rows, state.range(1)}, at::kByte);
  const at::Tensor reward = at::zeros({rows, 1});
  const TensorDict unroll({{"observation", observation}, {"reward", reward}},
                          {rows});
  for ([[maybe_unused]] auto round : state) {
    // Reading one number back waits for the whole copy.
    const TensorDict there = internal::Upload(unroll, device).Finish();
    benchmark::DoNotOptimize(there["reward"][0].item<float>());
  }
  state.SetBytesProcessed(state.iterations() *
                          (observation.nbytes() + reward.nbytes()));
}

BENCHMARK(UploadUnroll)
    ->ArgNames({"rows", "bytes"})
    ->Args({8192, 16})
    ->Args({2048, int64_t{84} * 84 * 4})
    ->MinWarmUpTime(0.2)
    ->UseRealTime()
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace tandem
