// What keeping a Python environment's snapshots adds to collecting, in percent.
// It needs a python3 with gymnasium[box2d], minigrid, ale-py and opencv.

#include <ATen/Parallel.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "benchmark/benchmark.h"
#include "tandem/base/args.h"
#include "tandem/base/deadline.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/gym/action_log.h"
#include "tandem/envs/gym/python_batch.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/model.h"

namespace tandem {
namespace {

constexpr int64_t kRows = 8;
constexpr int64_t kSteps = 128;

// The part of an unroll that records its steps, in two action logs for each
// row.
double RecordingSeconds(const internal::PythonBatch& batch) {
  const std::string action(batch.action_bytes(), '\0');
  std::vector<internal::ActionLog> logs(2 * kRows);
  const internal::Stopwatch watch;
  for (int64_t frame = 0; frame < kRows * kSteps; ++frame) {
    const int64_t row = frame % kRows;
    const uint32_t checksum = batch.Checksum(row);
    logs[2 * row].AddStep(action, checksum);
    logs[2 * row + 1].AddStep(action, checksum);
  }
  benchmark::DoNotOptimize(logs);
  return watch.Seconds();
}

void Snapshots(benchmark::State& state, const char* id, const Args& args) {
  at::set_num_threads(1);
  internal::PythonBatch batch(id, args, {}, kRows, 0);
  batch.SendReset(std::vector<uint8_t>(kRows, 1), std::vector<uint32_t>(kRows));
  batch.Receive();
  const std::unique_ptr<Env> env = MakeEnv(id, {.batch = kRows, .args = args});
  Collector collector(
      *env, MakeModel("actor_critic", env->specs(), {}, Rng(0)).policy,
      {.steps = kSteps});
  double collecting_s = 0;
  double saving_s = 0;
  double recording_s = 0;
  for (uint64_t seed = 0; state.KeepRunningBatch(kRows * kSteps); ++seed) {
    const internal::Stopwatch collecting;
    collector.Collect(Rng(seed));
    collecting_s += collecting.Seconds();
    const internal::Stopwatch saving;
    if (!collector.Save()) state.SkipWithError("it has no snapshots");
    saving_s += saving.Seconds();
    recording_s += RecordingSeconds(batch);
  }
  state.counters["percent"] =
      100 * (saving_s + recording_s) / (collecting_s - recording_s);
}

// As in configs/pong_ppo.yaml.
Args Pong() {
  return {{"frameskip", "1"},
          {"wrappers.0.id", "AtariPreprocessing"},
          {"wrappers.1.id", "FrameStackObservation"},
          {"wrappers.1.stack_size", "4"}};
}

void Timed(benchmark::Benchmark* benchmark) {
  benchmark->UseRealTime()->Iterations(20 * kRows * kSteps);
}

BENCHMARK_CAPTURE(Snapshots, CartPole, "gym:CartPole-v1", {})->Apply(Timed);
BENCHMARK_CAPTURE(Snapshots, LunarLander, "gym:LunarLander-v3", {})
    ->Apply(Timed);
BENCHMARK_CAPTURE(Snapshots, MiniGrid, "gym:minigrid:MiniGrid-DoorKey-5x5-v0",
                  {})
    ->Apply(Timed);
BENCHMARK_CAPTURE(Snapshots, Pong, "gym:ale_py:ALE/Pong-v5", Pong())
    ->Apply(Timed);

}  // namespace
}  // namespace tandem
