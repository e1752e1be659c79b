#include "tandem/trainers/update/replay_setup.h"

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/memory.h"
#include "tandem/base/paths.h"
#include "tandem/base/status.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/replay/footprint.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/update/model_keys.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

fs::path NewFolderIn(const Args& replay, const std::string& parent) {
  std::error_code ignored;
  fs::create_directories(parent, ignored);
  std::string path = fs::path(parent) / "tandem-replay-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    replay.Refuse("folder",
                  absl::StrCat("cannot be written to: ", std::strerror(errno)));
  }
  return path;
}

}  // namespace

int64_t OwnPart(int64_t all, const Learners& learners) {
  return all / learners.count() +
         (learners.rank() < all % learners.count() ? 1 : 0);
}

TensorDict ZeroRollout(const AlgorithmInputs& inputs) {
  TensorDict step = ZeroRoot(inputs.specs)
                        .Update(inputs.specs.action.Zero())
                        .Set("next", ZeroNext(inputs.specs));
  for (const Key& key : ChosenActions(*inputs.model.policy)) {
    const std::optional<Spec> spec = OutputSpec(*inputs.model.policy, key);
    if (spec && !step.Contains(key))
      step.Set(key, spec->Zero(step.batch_size()));
  }
  const Composite states = inputs.model.policy->state_spec();
  for (const auto& [key, spec] : states.Leaves())
    step.Set(key, spec.Zero(step.batch_size()));
  if (!states.Leaves().empty()) {
    step.Set(kIsInit, step[Next("done")])
        .Set(Next(kIsInit), step[Next("done")]);
  }
  return Unsqueeze(step, -1);
}

std::unique_ptr<ReplayBuffer> MakeReplayBuffer(
    const AlgorithmInputs& inputs, const TensorDict& example, bool prioritized,
    const PrioritizedSampling& priorities) {
  const Args replay = inputs.config.Section("replay");
  const int64_t capacity =
      replay.Get("capacity", int64_t{1'000'000}, {.min = 1, .max = 1U << 31});
  ReplayOptions options = {.capacity = OwnPart(capacity, inputs.learners)};
  if (const int64_t frames = inputs.own_envs * inputs.unroll_length;
      options.capacity < frames) {
    replay.Refuse("capacity",
                  absl::StrCat("leaves a learner ", options.capacity,
                               " rows, but an update brings it ", frames));
  }

  constexpr Args::Range kExponent = {.min = 0, .max = 1};
  const std::string sampler =
      replay.Choose("sampler", {"uniform", "prioritized"},
                    prioritized ? "prioritized" : "uniform");
  const PrioritizedSampling given = {
      .alpha = replay.Get("alpha", priorities.alpha, kExponent),
      .beta = replay.Get("beta", priorities.beta, kExponent)};
  if (sampler == "prioritized") options.sampling = given;

  const bool on_cpu = replay.Choose("device", {"auto", "cpu"}, "auto") == "cpu";
  const std::string folder = ReadPath(replay, "folder");
  const at::Device device =
      on_cpu || !folder.empty() ? at::kCPU : inputs.model.policy->device();
  options.device = device;
  const bool in_memory = folder.empty() && device.is_cpu();
  CheckReplayFitsMemory(
      replay, FootprintOf(options, in_memory ? example : TensorDict()),
      in_memory, inputs.learners.local_rank());

  // The files stay mapped without their names, so however the process ends, it
  // leaves none behind.
  const fs::path scratch =
      folder.empty() ? fs::path() : NewFolderIn(replay, folder);
  const absl::Cleanup forget = [&] {
    std::error_code ignored;
    if (!scratch.empty()) fs::remove_all(scratch, ignored);
  };
  if (!scratch.empty()) options.folder = scratch / "rows";

  auto buffer = std::make_unique<ReplayBuffer>(options);
  try {
    buffer->Reserve(example);
  } catch (...) {
    replay.Refuse(
        "capacity",
        absl::StrCat("cannot be used: ", StatusOfCurrentException().message()));
  }
  return buffer;
}

void CheckReplayFitsMemory(const Args& replay, double own_bytes,
                           bool rows_in_memory, int local_rank) {
  const double mebibytes = own_bytes * (local_rank + 1) / (1 << 20);
  if (mebibytes <= static_cast<double>(PhysicalMemory() >> 20)) return;
  replay.Refuse(
      "capacity",
      absl::StrCat(
          "would take ", static_cast<int64_t>(mebibytes),
          " MiB on this machine, which has ", PhysicalMemory() >> 20,
          rows_in_memory ? "; lower it, or set replay.folder" : "; lower it"));
}

}  // namespace tandem::internal
