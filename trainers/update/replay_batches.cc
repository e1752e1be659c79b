#include "tandem/trainers/update/replay_batches.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/update/model_keys.h"
#include "tandem/trainers/update/replay_setup.h"
#include "tandem/trainers/update/row_picker.h"
#include "tandem/trainers/update/sequences.h"
#include "tandem/trainers/update/transitions.h"

namespace tandem {
namespace {

using internal::PaddingMask;

std::unique_ptr<internal::Sequences> ReadSequences(const Args& section,
                                                   int64_t unroll,
                                                   int64_t n_steps) {
  const int64_t length =
      section.Get("sequence_length", int64_t{32}, {.min = 1});
  if (unroll % length != 0) {
    section.Refuse(
        "sequence_length",
        absl::StrCat("must divide unroll_length, which is ", unroll));
  }
  if (n_steps > length) {
    section.Refuse(
        "n_steps",
        absl::StrCat("must be at most sequence_length, which is ", length));
  }
  const int64_t room = unroll - length;
  const int64_t burn_in =
      section.Get("burn_in", std::min(length / 2, room), {.min = 0});
  if (burn_in > room) {
    section.Refuse(
        "burn_in",
        absl::StrCat("comes from its sequence's own unroll, so it must be at "
                     "most unroll_length - sequence_length, which is ",
                     room));
  }
  return std::make_unique<internal::Sequences>(length, burn_in);
}

}  // namespace

ReplayBatches::ReplayBatches(const AlgorithmInputs& inputs, const Args& section,
                             const ReplayBatchOptions& options)
    : section_(inputs.config.Section("replay")),
      learners_(inputs.learners),
      device_(inputs.model.policy->device()),
      n_step_{.gamma = section.Get("gamma", 0.99, {.min = 0, .max = 1}),
              .steps = section.Get("n_steps", options.n_steps, {.min = 1})} {
  if (internal::IsRecurrent(inputs.model)) {
    if (!options.sequences) {
      throw ArgError(
          "this algorithm learns from single replayed steps, so its model "
          "cannot be recurrent; r2d2, ppo and impala train recurrent ones");
    }
    time_ = TimeMode::kSequence;
  }
  internal::RefuseInputs(
      inputs.model, {"index", n_step_.keys.weight, n_step_.keys.steps_to_next});
  if (n_step_.steps > inputs.unroll_length) {
    section.Refuse("n_steps",
                   absl::StrCat("must be at most unroll_length, which is ",
                                inputs.unroll_length));
  }
  if (options.sequences)
    sequences_ = ReadSequences(section, inputs.unroll_length, n_step_.steps);
  transitions_ = std::make_unique<internal::Transitions>(inputs, n_step_,
                                                         options.sequences);

  batch_size_ = section_.Get(
      "batch_size", options.batch_size,
      {.min = static_cast<double>(learners_.count()), .max = 1 << 24});
  warmup_frames_ = section_.Get("warmup_frames", int64_t{1000}, {.min = 0});
  steps_per_frame_ = section_.Get("steps_per_frame", options.steps_per_frame,
                                  {.min = 1e-9, .max = 1024});
  buffer_ = internal::MakeReplayBuffer(inputs,
                                       Stored(internal::ZeroRollout(inputs), 0),
                                       options.prioritized, options.priorities);
  rows_on_device_ = buffer_->options().device != at::Device(at::kCPU);
  if (const auto* priorities =
          std::get_if<PrioritizedSampling>(&buffer_->options().sampling)) {
    beta_ = {.start = priorities->beta,
             .decay = Decay::kLinear,
             .horizon = inputs.decay_frames,
             .end = 1};
  }
}

ReplayBatches::~ReplayBatches() = default;

std::vector<Key> ReplayBatches::RolloutKeys() const {
  std::vector<Key> keys = transitions_->keys();
  keys.push_back(PaddingMask());
  return keys;
}

TensorDict ReplayBatches::Stored(const TensorDict& rollout,
                                 int64_t written) const {
  TensorDict steps = transitions_->ToStore(rollout);
  const at::Tensor mask = rollout.Get(PaddingMask(), at::Tensor());
  if (sequences_ != nullptr)
    return internal::Sequences::Marked(steps, mask, written);
  if (!mask.defined()) return steps;
  return internal::RowPicker(Reshape(steps, {-1}))
      .Pick(mask.flatten().nonzero().flatten());
}

void ReplayBatches::Add(const Round& round) {
  internal::CheckReplayFitsMemory(
      section_, internal::ForeseenChunkBytes(*buffer_), /*rows_in_memory=*/true,
      learners_.local_rank());
  const TensorDict rows = Stored(round.rollout, buffer_->written());
  if (rows.batch_size().front() > 0)
    buffer_->Extend(rows_on_device_ ? rows : internal::SentTo(rows, at::kCPU));
  if (beta_) buffer_->SetBeta(beta_->At(round.frames));
}

int64_t ReplayBatches::StepsBy(int64_t frames) const {
  return static_cast<int64_t>(
      static_cast<double>(std::max<int64_t>(frames - warmup_frames_, 0)) *
      steps_per_frame_);
}

void ReplayBatches::Start(const Round& round, Rng& rng) {
  Add(round);
  // Its agents may have been absent so far.
  filled_ = filled_ || !round.rollout.Contains(PaddingMask()) ||
            learners_.Sum(buffer_->size() == 0 ? 1.0 : 0.0) == 0;
  rng_ = &rng;
  step_ = StepsBy(round.frames_before);
  last_step_ = filled_ ? StepsBy(round.frames) : step_;
  picked_.reset();
  coming_.reset();
}

bool ReplayBatches::Next() {
  picked_ = std::exchange(coming_, {});
  if (step_ == last_step_) return false;
  ++step_;
  if (!picked_) picked_ = Draw();
  return true;
}

double ReplayBatches::share() const {
  return static_cast<double>(internal::OwnPart(batch_size_, learners_)) /
         static_cast<double>(batch_size_);
}

TensorDict ReplayBatches::Get() {
  return Gather(internal::SentTo(Picked(), device_));
}

TensorDict ReplayBatches::Draw() {
  TensorDict slots = internal::DrawSlots(
      *buffer_, internal::OwnPart(batch_size_, learners_), *rng_);
  if (sequences_ != nullptr) slots = sequences_->SlotsAround(slots, *buffer_);
  return rows_on_device_ ? slots : internal::RowsInSlots(*buffer_, slots);
}

const TensorDict& ReplayBatches::Picked() {
  if (picked_) return *picked_;
  TORCH_CHECK(false,
              "there is a batch only after Start, while Next gives true");
}

TensorDict ReplayBatches::Gather(const TensorDict& picked) const {
  const TensorDict rows = transitions_->Restored(
      rows_on_device_ ? internal::RowsInSlots(*buffer_, picked)
                      : picked.ShallowCopy());
  return sequences_ == nullptr ? rows : sequences_->Arranged(rows);
}

void ReplayBatches::Prefetch(const TensorDict& terms) {
  if (beta_ && terms.Contains("td_error")) {
    // An error that is not finite ends the run through the loss, on all
    // learners alike.
    const at::Tensor errors = terms["td_error"].cpu().nan_to_num();
    if (sequences_ == nullptr) {
      buffer_->UpdatePriorities(Picked()["index"], errors);
    } else {
      sequences_->Prioritize(*buffer_, Picked()["index"], errors);
    }
  }
  if (!coming_ && step_ < last_step_) coming_ = Draw();
}

TensorDict ReplayBatches::AfterBurnIn(const TensorDict& batch,
                                      TensorDictModule& module,
                                      ForwardPasses& passes,
                                      const Context& context) const {
  TORCH_CHECK(sequences_ != nullptr, "only sequences have a burn-in");
  const int64_t burn_in = sequences_->burn_in();
  std::vector<TensorDict> parts =
      SplitWithSizes(batch, {burn_in, batch.batch_size()[1] - burn_in}, 1);
  const auto states = module.state_spec().Leaves();
  if (burn_in == 0 || states.empty()) return parts[1];
  std::vector<Key> outputs;
  outputs.reserve(states.size());
  for (const auto& [key, spec] : states) outputs.push_back(internal::Next(key));
  const at::NoGradGuard no_grad;
  const TensorDict reached = passes.Run(module, parts[0], outputs, context);
  const at::Tensor serves = parts[0][PaddingMask()].select(1, 0);
  for (const auto& [key, spec] : states) {
    parts[1].Set(
        key, internal::WhereRows(
                 serves, reached[internal::Next(key)].narrow(1, burn_in - 1, 1),
                 parts[1][key]));
  }
  return parts[1];
}

void BroadcastModuleBuffers(const Learners& learners,
                            const TensorDictModule& target) {
  if (learners.count() == 1) return;
  for (const auto& [key, buffer] : target.Buffers().Leaves()) {
    if (learners.rank() > 0) buffer.zero_();
    learners.Sum(buffer);
  }
}

}  // namespace tandem
