// The kernels' arithmetic beside the most that one core can do. An item is a
// floating-point operation that the mathematics needs: padding, activations and
// packing take time, and count for nothing.

#include <array>
#include <cstdint>
#include <vector>

#include "benchmark/benchmark.h"
#include "tandem/base/rng.h"
#include "tandem/kernels/mlp.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/peak.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Independent chains of multiply-adds, which touch no memory.
void FmaOnTarget(benchmark::State& state) {
  constexpr int kChains = 12;
  constexpr int64_t kRounds = 10'000;
  const hn::ScalableTag<float> d;
  float half = 0.5F;
  for ([[maybe_unused]] auto call : state) {
    benchmark::DoNotOptimize(half);
    const auto factor = hn::Set(d, half);
    decltype(hn::Zero(d)) sums[kChains];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 12
    for (int i = 0; i < kChains; ++i)
      sums[i] = hn::Set(d, static_cast<float>(i));
    for (int64_t round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
      for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
    }
    float total = 0;
#pragma GCC unroll 12
    for (const auto& sum : sums) total += hn::ReduceSum(d, sum);
    benchmark::DoNotOptimize(total);
  }
  state.SetItemsProcessed(state.iterations() * kRounds * kChains * 2 *
                          static_cast<int64_t>(hn::Lanes(d)));
}

}  // namespace
}  // namespace tandem::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem {

HWY_EXPORT(FmaOnTarget);

namespace {

namespace kernels = internal::kernels;

void Fma(benchmark::State& state) { HWY_DYNAMIC_DISPATCH(FmaOnTarget)(state); }

// A 4-WIDTH-WIDTH-2 tanh network on 2,048 rows, a block at a time, as a fused
// loss runs it.
void Run(benchmark::State& state, bool backward) {
  constexpr int64_t kRows = 2048;
  constexpr int64_t kBlock = kernels::kBlockRows;
  const int64_t width = state.range(0);
  Rng rng(0);
  std::vector<float> numbers(width * width + 4 * kRows);
  for (float& number : numbers) number = rng.Uniform(-0.2F, 0.2F);
  float* any = numbers.data();
  const std::array<kernels::MlpLayer, 3> layers = {
      {{4, width, any, any}, {width, width, any, any}, {width, 2, any, any}}};
  kernels::PackedMlp mlp(layers, {kernels::Activation::kTanh}, backward);
  kernels::PackedMlp::Sums sums(mlp);
  hwy::AlignedVector<float> saved(kBlock * mlp.saved_width());
  std::array<float, 2 * kBlock> output{};
  for ([[maybe_unused]] auto call : state) {
    mlp.Repack(layers);
    sums.Clear();
    for (const float* x = any; x < any + 4 * kRows; x += 4 * kBlock) {
      mlp.Forward(x, kBlock, output.data(), saved.data());
      if (backward)
        mlp.Backward(x, kBlock, saved.data(), output.data(), &sums, nullptr);
    }
  }
  // The first layer's input needs no gradient.
  const int64_t forward = (4 + width + 2) * width;
  state.SetItemsProcessed(state.iterations() * kRows * 2 *
                          (backward ? 3 * forward - 4 * width : forward));
}

void Forward(benchmark::State& state) { Run(state, /*backward=*/false); }
void Training(benchmark::State& state) { Run(state, /*backward=*/true); }

BENCHMARK(Fma);
BENCHMARK(Forward)->ArgName("width")->Arg(64)->Arg(256);
BENCHMARK(Training)->ArgName("width")->Arg(64)->Arg(256);

}  // namespace
}  // namespace tandem
#endif
