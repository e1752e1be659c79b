#include "tandem/trainers/doctor/trials.h"

#include <ATen/ops/full.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "tandem/accelerator/accelerator.h"
#include "tandem/accelerator/captured_step.h"
#include "tandem/accelerator/staging.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/base/deadline.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/modules/distributions.h"
#include "tandem/trainers/config/new_defaults.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/run/train.h"

namespace tandem::internal {
namespace {

using Result = Finding::Result;

// Of a run of calls that takes a fifth of a second, after one to warm up.
double SecondsPerCall(at::Device device, const std::function<void()>& call) {
  call();
  AwaitDevice(device);
  const Stopwatch watch;
  int calls = 0;
  for (; watch.Seconds() < 0.2; ++calls) {
    call();
    AwaitDevice(device);
  }
  return watch.Seconds() / calls;
}

Finding TryDevices(const TrialOptions& setting) {
  std::vector<std::string> found;
  for (const std::string& name : EachDevice({setting.device})) {
    const at::Device device = FindDevice(name);
    TORCH_CHECK(at::ones({8}, device).sum().item<float>() == 8, name,
                " cannot add");
    const Accelerator* accelerator = AcceleratorOf(device);
    found.push_back(accelerator == nullptr
                        ? name
                        : absl::StrCat(name, " (",
                                       accelerator->Model(device.index()),
                                       ")"));
  }
  return {Result::kOk, absl::StrJoin(found, ", ")};
}

Finding TryRanks(const TrialOptions& setting) {
  constexpr int64_t kFloats = 1 << 22;
  const at::Device device = OwnDevice(setting.device);
  const std::unique_ptr<Group> group =
      OrThrow(Group::Join(OrThrow(FromLauncher({.interface = setting.interface,
                                                .device = device,
                                                .timeout_s = 10,
                                                .start_timeout_s = 20}))));
  const int ranks = group->size();
  double seconds = 0;
  // The first opens the links.
  for (int round = 0; round < 2; ++round) {
    const at::Tensor sums = at::full({kFloats}, group->rank() + 1.0, device);
    const Stopwatch watch;
    OrThrow(group->AllReduce(sums));
    seconds = watch.Seconds();
    TORCH_CHECK(sums.eq(ranks * (ranks + 1) / 2).all().item<bool>(),
                "an all-reduce gave wrong sums");
  }
  OrThrow(group->Leave());
  const char* library = device.is_cuda() ? "NCCL" : "Gloo";
  if (ranks == 1) {
    return {
        Result::kOk,
        absl::StrCat(
            library,
            " works with one rank; run this under torchrun or srun for more")};
  }
  return {Result::kOk,
          absl::StrFormat("rank %d of %d: %s adds up 16 MiB in %.1f ms",
                          group->rank(), ranks, library, 1e3 * seconds)};
}

Finding TryCapture(const TrialOptions& setting) {
  const at::Device device = OwnDevice(setting.device);
  if (device.is_cpu()) return {Result::kSkipped, "only a GPU needs it"};
  const std::string why = WhyNotCaptured(device);
  TORCH_CHECK(why.empty(), why);
  const at::Tensor weight = at::ones({64, 64}, device).div(64).requires_grad_();
  weight.mutable_grad() = at::zeros({64, 64}, device);
  CapturedStep step(
      "a small gradient step", device,
      [&](const TensorDict& inputs, std::span<Rng> rngs) {
        Rng rng = rngs.front().Split();
        const at::Tensor loss =
            NormalDistribution(at::mm(inputs["x"], weight).tanh(), weight)
                .Sample(rng)
                .square()
                .mean();
        loss.backward();
        return TensorDict().Set("loss", loss);
      },
      [&] { return std::vector{weight.grad()}; });
  Rng rng(0);
  const auto run = [&] {
    step.Run(TensorDict().Set("x", at::full({64, 64}, rng.Uniform())),
             {&rng, 1});
  };
  for (int unverified = 3; unverified > 0; --unverified) run();
  const std::vector<std::string> failures = TakeCaptureFailures();
  TORCH_CHECK(failures.empty(), failures.front());
  return {Result::kOk,
          absl::StrFormat("replays equal eager steps, and take %.0f us",
                          1e6 * SecondsPerCall(device, run))};
}

Finding TryRates(const TrialOptions& setting) {
  const at::Device device = OwnDevice(setting.device);
  const int64_t side = device.is_cuda() ? 4096 : 512;
  const at::Tensor matrix = at::ones({side, side}, device);
  std::string rates = absl::StrFormat(
      "%.0f GFLOP/s in float32",
      2e-9 * std::pow(side, 3) /
          SecondsPerCall(device, [&] { at::mm(matrix, matrix); }));
  if (device.is_cpu()) return {Result::kOk, rates};
  constexpr int64_t kBytes = 1 << 26;
  const at::Tensor pinned = PinnedBytes({kBytes}).zero_();
  absl::StrAppendFormat(&rates, ", %.1f GB/s from the host",
                        1e-9 * kBytes / SecondsPerCall(device, [&] {
                          pinned.to(device, at::kByte, /*non_blocking=*/true);
                        }));
  return {Result::kOk, rates};
}

Finding TryWeights(const TrialOptions& setting) {
  const std::string device = OwnDevice(setting.device).str();
  // Each rank of a launcher trains alone.
  for (const char* variable : {"WORLD_SIZE", "SLURM_STEP_NUM_TASKS"})
    unsetenv(variable);
  std::vector<nlohmann::json> summaries;
  for (const std::string actors : {"0", "2"}) {
    const std::filesystem::path out = setting.scratch / actors;
    const Args config = {
        {"out", out.string()},       {"env.id", "CartPole-v1"},
        {"env.shards", "2"},         {"unroll_length", "32"},
        {"total_frames", "4096"},    {"eval.episodes", "1"},
        {"eval.max_steps", "32"},    {"deterministic", "true"},
        {"actors.count", actors},    {"actors.devices", device},
        {"learners.devices", device}};
    AddNewDefaults(config);
    OrThrow(Train(config));
    summaries.push_back(
        nlohmann::json::parse(std::ifstream(SummaryOfRun(out))));
  }
  TORCH_CHECK(
      summaries[0].at("weights_sha256") == summaries[1].at("weights_sha256"),
      "0 and 2 actors gave different weights");
  return {Result::kOk, "a short run of PPO gives the same for 0 and 2 actors"};
}

}  // namespace

std::span<const Trial> Trials() {
  static constexpr auto kTrials = std::to_array<Trial>(
      {{"devices", TryDevices,
        "look at nvidia-smi; a GPU older than Turing, such as a V100, needs a "
        "torch wheel for CUDA 12.6, which TANDEM_LIBTORCH names"},
       {"ranks", TryRanks,
        "give each rank a GPU of its own, name the network between machines "
        "with --interface, and set NCCL_DEBUG=WARN to see more"},
       {"capture", TryCapture, "train with capture=false"},
       {"weights", TryWeights,
        "three processes must be able to share the GPU, so its compute mode "
        "must not be exclusive; and loopback connections must be allowed"},
       {"rates", TryRates, "look for other programs that fill the device"}});
  return kTrials;
}

}  // namespace tandem::internal
