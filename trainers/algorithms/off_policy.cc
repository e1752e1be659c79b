#include "tandem/trainers/algorithms/off_policy.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/base/file.h"
#include "tandem/base/memory.h"
#include "tandem/base/status.h"
#include "tandem/envs/step_layout.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/replay/footprint.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/algorithms/row_picker.h"
#include "tandem/trainers/config/paths.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

constexpr Args::Range kShare = {.min = 0, .max = 1};

// An equal part, with the remainder among the first ranks.
int64_t OwnPart(int64_t all, const Learners& learners) {
  return all / learners.count() +
         (learners.rank() < all % learners.count() ? 1 : 0);
}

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

// The last learner on each machine checks for all of them there.
void CheckFitsMemory(const Args& replay, double own_bytes, bool rows_in_memory,
                     int local_rank) {
  const double mebibytes = own_bytes * (local_rank + 1) / (1 << 20);
  if (mebibytes <= static_cast<double>(PhysicalMemory() >> 20)) return;
  replay.Refuse(
      "capacity",
      absl::StrCat(
          "would take ", static_cast<int64_t>(mebibytes),
          " MiB on this machine, which has ", PhysicalMemory() >> 20,
          rows_in_memory ? "; lower it, or set replay.folder" : "; lower it"));
}

}  // namespace

Exploration& ExplorerOf(const Model& model, const Key& output,
                        const char* needs) {
  auto* explorer = dynamic_cast<Exploration*>(LeavesOf(*model.policy).front());
  if (explorer == nullptr || explorer->name() != "EpsilonGreedy" ||
      !Has(explorer->out_keys(), output)) {
    throw ArgError(needs);
  }
  for (const ModulePtr& module : {model.policy, model.value}) {
    if (module != nullptr && !module->state_spec().Leaves().empty()) {
      throw ArgError(
          "this algorithm learns from single replayed steps, so its model "
          "cannot be recurrent; ppo and impala train recurrent ones");
    }
  }
  RefuseInputs(
      model, {"index", ObjectiveKeys().weight, ObjectiveKeys().steps_to_next});
  return *explorer;
}

Experience::Experience(const AlgorithmInputs& inputs, const Args& section,
                       const std::vector<Key>& actions)
    : section_(inputs.config.Section("replay")),
      learners_(inputs.learners),
      local_rank_(inputs.learners.local_rank()),
      n_step_{.gamma = section.Get("gamma", 0.99, kShare),
              .steps = section.Get("n_steps", int64_t{1}, {.min = 1})},
      device_(inputs.model.policy->device()),
      keys_{n_step_.keys.action, n_step_.keys.reward, n_step_.keys.terminated,
            n_step_.keys.done} {
  if (n_step_.steps > inputs.unroll_length) {
    section.Refuse("n_steps",
                   absl::StrCat("must be at most unroll_length, which is ",
                                inputs.unroll_length));
  }
  keys_.insert(keys_.end(), actions.begin(), actions.end());
  for (const ModulePtr& module : {inputs.model.policy, inputs.model.value}) {
    for (const Key& key :
         module == nullptr ? std::vector<Key>() : module->in_keys()) {
      keys_.insert(keys_.end(), {key, Next(key)});
    }
  }

  const Args& replay = section_;
  batch_size_ = replay.Get(
      "batch_size", int64_t{256},
      {.min = static_cast<double>(inputs.learners.count()), .max = 1 << 24});
  own_batch_size_ = OwnPart(batch_size_, inputs.learners);
  warmup_frames_ = replay.Get("warmup_frames", int64_t{1000}, {.min = 0});
  steps_per_frame_ =
      replay.Get("steps_per_frame", 1.0, {.min = 1e-9, .max = 1024});
  MakeBuffer(inputs, replay, actions);
}

void Experience::MakeBuffer(const AlgorithmInputs& inputs, const Args& replay,
                            const std::vector<Key>& actions) {
  const int64_t capacity =
      replay.Get("capacity", int64_t{1'000'000}, {.min = 1, .max = 1U << 31});
  ReplayOptions options = {.capacity = OwnPart(capacity, inputs.learners)};
  if (const int64_t frames = inputs.own_envs * inputs.unroll_length;
      options.capacity < frames) {
    replay.Refuse("capacity",
                  absl::StrCat("leaves a learner ", options.capacity,
                               " rows, but an update brings it ", frames));
  }

  const bool prioritized = replay.Choose("sampler", {"uniform", "prioritized"},
                                         "uniform") == "prioritized";
  const PrioritizedSampling priorities = {
      .alpha = replay.Get("alpha", 0.6, kShare),
      .beta = replay.Get("beta", 0.4, kShare)};
  if (prioritized) {
    options.sampling = priorities;
    beta_ = {.start = priorities.beta,
             .decay = Decay::kLinear,
             .horizon = inputs.decay_frames,
             .end = 1};
  }

  const bool on_cpu = replay.Choose("device", {"auto", "cpu"}, "auto") == "cpu";
  const std::string folder = ReadPath(replay, "folder");
  const at::Device device = on_cpu || !folder.empty() ? at::kCPU : device_;
  options.device = device;
  rows_on_device_ = !device.is_cpu();
  TensorDict step = ZeroRoot(inputs.specs)
                        .Update(inputs.specs.action.Zero())
                        .Set("next", ZeroNext(inputs.specs));
  for (const Key& key : actions) {
    const std::optional<Spec> spec = OutputSpec(*inputs.model.policy, key);
    if (spec && !step.Contains(key))
      step.Set(key, spec->Zero(step.batch_size()));
  }
  const TensorDict example = Transitions(Unsqueeze(step, -1));
  const bool in_memory = folder.empty() && device.is_cpu();
  CheckFitsMemory(replay,
                  FootprintOf(options, in_memory ? example : TensorDict()),
                  in_memory, local_rank_);

  // The files stay mapped without their names, so however the process ends, it
  // leaves none behind.
  const fs::path scratch =
      folder.empty() ? fs::path() : NewFolderIn(replay, folder);
  const absl::Cleanup forget = [&] {
    std::error_code ignored;
    if (!scratch.empty()) fs::remove_all(scratch, ignored);
  };
  if (!scratch.empty()) options.folder = scratch / "rows";

  buffer_ = std::make_unique<ReplayBuffer>(options);
  try {
    buffer_->Reserve(example);
  } catch (...) {
    replay.Refuse(
        "capacity",
        absl::StrCat("cannot be used: ", StatusOfCurrentException().message()));
  }
}

TensorDict Experience::Transitions(const TensorDict& rollout) const {
  const TensorDict steps = rollout.Select(keys_, /*strict=*/false);
  return n_step_.steps == 1 ? steps : NStepTransitions(steps, n_step_);
}

std::vector<Key> Experience::RolloutKeys() const {
  std::vector<Key> keys = keys_;
  keys.push_back(PaddingMask());
  return keys;
}

TensorDict Experience::Example(const Round& round) const {
  return Reshape(round.rollout.Select(keys_, /*strict=*/false), {-1});
}

int64_t Experience::StepsBy(int64_t frames) const {
  return static_cast<int64_t>(
      static_cast<double>(std::max<int64_t>(frames - warmup_frames_, 0)) *
      steps_per_frame_);
}

void Experience::Add(const Round& round) {
  CheckFitsMemory(section_, ForeseenChunkBytes(*buffer_),
                  /*rows_in_memory=*/true, local_rank_);
  TensorDict rows = Transitions(round.rollout);
  if (round.rollout.Contains(PaddingMask())) {
    rows =
        RowPicker(Reshape(rows, {-1}))
            .Pick(round.rollout[PaddingMask()].flatten().nonzero().flatten());
  }
  if (rows.batch_size().front() > 0)
    buffer_->Extend(rows_on_device_ ? rows : SentTo(rows, at::kCPU));
  if (beta_) buffer_->SetBeta(beta_->At(round.frames));
}

void Experience::Learn(const Round& round, Rng& rng, BackwardPass& backward,
                       Optimizer& optimizer,
                       c10::function_ref<void(int64_t)> stepped) {
  Add(round);
  const int64_t first = StepsBy(round.frames_before) + 1;
  const int64_t last = StepsBy(round.frames);
  // Its agents may have been absent so far.
  filled_ = filled_ || !round.rollout.Contains(PaddingMask()) ||
            learners_.Sum(buffer_->size() == 0 ? 1.0 : 0.0) == 0;
  if (first > last || !filled_) return;
  const double share =
      static_cast<double>(own_batch_size_) / static_cast<double>(batch_size_);
  TensorDict picked = Pick(rng);
  for (int64_t step = first; step <= last; ++step) {
    const TensorDict terms = backward.Run(picked, rng, share);
    Descend(optimizer, terms, round.frames_before, share, [&] {
      Prioritize(picked, terms["td_error"]);
      if (step < last) picked = Pick(rng);
    });
    stepped(step);
  }
}

TensorDict Experience::Pick(Rng& rng) {
  return rows_on_device_ ? DrawSlots(*buffer_, own_batch_size_, rng)
                         : buffer_->Sample(own_batch_size_, {.rng = &rng});
}

TensorDict Experience::Take(const TensorDict& picked) const {
  return rows_on_device_ ? RowsInSlots(*buffer_, picked) : picked;
}

void Experience::Prioritize(const TensorDict& picked,
                            const at::Tensor& errors) {
  // An error that is not finite ends the run through the loss, on all learners
  // alike.
  if (beta_)
    buffer_->UpdatePriorities(picked["index"], errors.cpu().nan_to_num());
}

void AlignBuffers(const Learners& learners, const TensorDictModule& target) {
  if (learners.count() == 1) return;
  for (const auto& [key, buffer] : target.Buffers().Leaves()) {
    if (learners.rank() > 0) buffer.zero_();
    learners.Sum(buffer);
  }
}

}  // namespace tandem::internal
