// Workload W7 of docs/performance.md: operations on 8 float32 tensors of [64,
// 16], two of them nested. Also the cost of opening a large mapped folder.

#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "benchmark/benchmark.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/join.h"

namespace tandem {
namespace {

TensorDict Sample() {
  at::set_num_threads(1);
  TensorDict data({64}, at::kCPU);
  for (const char* name : {"a", "b", "c", "d", "e", "f"})
    data.Set(name, at::randn({64, 16}));
  for (const char* name : {"g", "h"})
    data.Set({"next", name}, at::randn({64, 16}));
  return data;
}

template <typename Operation>
void Time(benchmark::State& state, const Operation& operation) {
  const TensorDict data = Sample();
  for ([[maybe_unused]] auto call : state)
    benchmark::DoNotOptimize(operation(data));
}

void Get(benchmark::State& state) {
  Time(state, [](const TensorDict& data) { return data.Get("a"); });
}

void GetNested(benchmark::State& state) {
  Time(state, [](const TensorDict& data) { return data.Get({"next", "g"}); });
}

void IndexInteger(benchmark::State& state) {
  Time(state, [](const TensorDict& data) { return Index(data, {3}); });
}

void IndexTensor(benchmark::State& state) {
  Time(state, [rows = at::randint(64, {32}, at::kLong)](
                  const TensorDict& data) { return Index(data, {rows}); });
}

void Clone(benchmark::State& state) {
  Time(state, [](const TensorDict& data) { return data.Clone(); });
}

void Stack32(benchmark::State& state) {
  std::vector<TensorDict> parts(32);
  std::ranges::generate(parts, Sample);
  Time(state, [&](const TensorDict& /*data*/) { return Stack(parts); });
}

double ResidentMb() {
  int64_t total = 0;
  int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return static_cast<double>(resident * sysconf(_SC_PAGESIZE)) / 1e6;
}

// Opens 10 GB of zeros in the temporary folder, and reads some rows of 4 KB far
// apart.
void MapTenGb(benchmark::State& state) {
  constexpr int64_t kRows = 2'500'000;
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() /
      ("tandem-benchmark-" + std::to_string(getpid()));
  const absl::Status made =
      CreateMapped(
          TensorDict({{"x", at::zeros({1}).expand({kRows, 1000})}}, {kRows}),
          folder)
          .status();
  if (!made.ok()) state.SkipWithError(made.ToString());
  const at::Tensor rows = at::arange(state.range(0)).mul(kRows / 256);
  for ([[maybe_unused]] auto call : state) {
    const double before = ResidentMb();
    const TensorDict data = LoadMapped(folder).value();
    benchmark::DoNotOptimize(Index(data, {rows}));
    state.counters["resident_mb"] = ResidentMb() - before;
  }
  std::filesystem::remove_all(folder);
}

BENCHMARK(Get);
BENCHMARK(GetNested);
BENCHMARK(IndexInteger);
BENCHMARK(IndexTensor);
BENCHMARK(Clone);
BENCHMARK(Stack32);
BENCHMARK(MapTenGb)
    ->ArgName("rows")
    ->Arg(0)
    ->Arg(256)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tandem
