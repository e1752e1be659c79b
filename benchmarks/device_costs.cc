// Counts what each of configs/bench/gpu_*.yaml asks of a device, and prints a
// line of JSON for each. It trains on the tests' stand-in for a GPU, with few
// environments. A figure is the difference between a longer run and a shorter
// one, so starting, capturing, saving and evaluating cancel out.
//
//   bazel run //benchmarks:device_costs -- [CONFIG [KEY=VALUE ...]]

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tandem/base/init.h"
#include "tandem/base/status.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/new_defaults.h"
#include "tandem/trainers/run/train.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr int64_t kShards = 2;
constexpr int64_t kEnvs = 4;
constexpr int64_t kSteps = 32;

struct Costs {
  test::DeviceCounts counts;
  double gradient_steps = 0;

  Costs operator-(const Costs& other) const {
    return {counts - other.counts, gradient_steps - other.gradient_steps};
  }
};

enum class OnDevice : uint8_t { kActor, kLearner };

Args ConfigFor(const fs::path& file, OnDevice side, const Words& overrides) {
  Args config = OrThrow(LoadConfig(file, {}));
  Words words = {
      absl::StrCat("env.shards=", kShards),
      absl::StrCat("env.envs_per_shard=", kEnvs),
      "actors.count=0",
      "eval.episodes=1",
      "eval.max_steps=1",
      side == OnDevice::kActor ? "actors.devices=test" : "actors.devices=cpu",
      side == OnDevice::kActor ? "learners.devices=cpu"
                               : "learners.devices=test"};
  const Args given = OrThrow(LoadConfig(file, {}));
  if (given.Get("env.device", "cpu") != "cpu") {
    words.emplace_back(side == OnDevice::kActor ? "env.device=test"
                                                : "env.device=cpu");
  }
  if (given.Get("env.id", "").starts_with("gym:")) {
    // Other pictures, which need no Python.
    config.Erase("env.args");
    words.insert(words.end(), {"env.id=Camera-v0", "env.args.size=36"});
  }
  if (given.Get("replay.batch_size", 0) > 0) {
    words.insert(words.end(), {"replay.warmup_frames=0", "replay.batch_size=16",
                               "replay.steps_per_frame=0.03125"});
  }
  words.insert(words.end(), overrides.begin(), overrides.end());
  AddNewDefaults(OrThrow(ParseOverrides(words, config)));
  return config;
}

Costs CostsOf(const fs::path& file, OnDevice side, int64_t updates,
              int64_t steps, Words overrides) {
  std::string out = fs::temp_directory_path() / "tandem-costs-XXXXXX";
  if (mkdtemp(out.data()) == nullptr)
    throw std::runtime_error("cannot make " + out);
  const absl::Cleanup tidy = [&] { fs::remove_all(out); };
  overrides.insert(
      overrides.end(),
      {"out=" + out, absl::StrCat("unroll_length=", steps),
       absl::StrCat("total_frames=", updates * steps * kShards * kEnvs)});
  const test::DeviceCounts before = test::Counts();
  OrThrow(Train(ConfigFor(file, side, overrides)));
  Costs costs = {test::Counts() - before};
  std::ifstream metrics(fs::path(out) / "metrics.jsonl");
  for (std::string line; std::getline(metrics, line);) {
    costs.gradient_steps +=
        nlohmann::json::parse(line).value("gradient_steps", 0.0);
  }
  return costs;
}

nlohmann::ordered_json LineFor(const fs::path& file, const Words& overrides) {
  const test::DeviceCounts acting =
      (CostsOf(file, OnDevice::kActor, 1, 2 * kSteps, overrides) -
       CostsOf(file, OnDevice::kActor, 1, kSteps, overrides))
          .counts;
  const Costs learning =
      CostsOf(file, OnDevice::kLearner, 4, kSteps, overrides) -
      CostsOf(file, OnDevice::kLearner, 3, kSteps, overrides);
  const auto per_step = [](int64_t count) {
    return static_cast<double>(count) / (kShards * kSteps);
  };
  // One for the loss and one for the optimiser.
  const bool captured = per_step(acting.replays) == 1 &&
                        learning.gradient_steps > 0 &&
                        static_cast<double>(learning.counts.replays) >=
                            2 * learning.gradient_steps;
  return {{"config", file.stem().string()},
          {"waits_per_step", per_step(acting.waits)},
          {"waits_per_update", learning.counts.waits},
          {"captured", captured},
          {"launches_per_step", per_step(acting.launches)},
          {"copies_per_step", per_step(acting.copies)},
          {"gradient_steps_per_update", learning.gradient_steps},
          {"launches_per_update", learning.counts.launches},
          {"copies_per_update", learning.counts.copies}};
}

}  // namespace
}  // namespace tandem::internal

int main(int argc, char** argv) {
  tandem::Init(argc, argv);
  try {
    const std::string prefix = argc > 1 ? argv[1] : "gpu_";
    const std::vector<std::string> overrides(argv + std::min(argc, 2),
                                             argv + argc);
    const std::set<std::filesystem::path> files(
        std::filesystem::directory_iterator("configs/bench"), {});
    bool found = false;
    for (const std::filesystem::path& file : files) {
      if (!file.filename().string().starts_with(prefix)) continue;
      found = true;
      std::cout << tandem::internal::LineFor(file, overrides) << '\n'
                << std::flush;
    }
    if (!found) throw std::runtime_error("configs/bench has no " + prefix);
  } catch (const std::exception& error) {
    std::cerr << "device_costs: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
