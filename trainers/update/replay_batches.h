// ReplayBatches: the replay buffer of an off-policy algorithm, as Batches.
//
//   for (replay_.Start(round, rng); replay_.Next();) {
//     step_.Take(rng, round.frames_before);
//     target_.SoftUpdate(tau_);
//   }

#ifndef TANDEM_TRAINERS_UPDATE_REPLAY_BATCHES_H_
#define TANDEM_TRAINERS_UPDATE_REPLAY_BATCHES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/objectives/autograd_head.h"
#include "tandem/objectives/schedule.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/replay/replay_buffer.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/update/batches.h"

namespace tandem {

namespace internal {
class Sequences;
class Transitions;
}  // namespace internal

struct ReplayBatchOptions {
  // Samples sequences, for a recurrent model. The algorithm's section then also
  // has the keys "sequence_length" and "burn_in".
  bool sequences = false;
  // The rest are the defaults of config keys.
  int64_t n_steps = 1;
  int64_t batch_size = 256;
  double steps_per_frame = 1;
  bool prioritized = false;
  PrioritizedSampling priorities;
};

// Holds this learner's part of the replay buffer that the config section
// "replay" describes, and yields replay.steps_per_frame batches for each new
// frame.
//
// A batch has the model's inputs, at the top and under "next", with the
// actions, the reward and the done flags. Its batch size is [transitions], each
// of up to "n_steps" steps, as from NStepTransitions. With prioritized replay
// it has "weight", and the loss term "td_error" updates the priorities.
//
// With sequences, a batch is [sequences, burn_in + sequence_length] single
// steps, to be passed to AfterBurnIn, and "td_error" has one value for each
// sequence.
class ReplayBatches final : public Batches {
 public:
  // Reads "gamma" and "n_steps" in the algorithm's section. Throws ArgError.
  ReplayBatches(const AlgorithmInputs& inputs, const Args& section,
                const ReplayBatchOptions& options = {});
  ~ReplayBatches() override;

  const NStepOptions& n_step() const { return n_step_; }
  double gamma() const { return n_step_.gamma; }
  // During the warm-up there are no batches, and the policy should act
  // uniformly at random.
  bool IsWarmingUp(int64_t frames) const { return frames < warmup_frames_; }

  // Return these from the Algorithm methods with the same names.
  ReplayBuffer* replay() { return buffer_.get(); }
  std::vector<Key> RolloutKeys() const;

  // Stores the round. Next then yields a batch for each gradient step that is
  // due, sampled with `rng`, which must outlive the loop.
  void Start(const Round& round, Rng& rng);

  bool Next() override;
  // The number of the current batch, counted from 1 over the whole run.
  int64_t step() const { return step_; }
  TensorDict Get() override;
  double share() const override;
  TimeMode time() const override { return time_; }

  // Runs `module` over the burn-in without gradients, and returns the steps to
  // train on, [sequences, sequence_length], starting from the recurrent state
  // that it reached. A sequence too near its unroll's start for a burn-in
  // starts from its stored state. {"collector", "mask"} is false for padding.
  TensorDict AfterBurnIn(const TensorDict& batch, TensorDictModule& module,
                         ForwardPasses& passes, const Context& context) const;

 private:
  const TensorDict& Picked() override;
  TensorDict Gather(const TensorDict& picked) const override;
  // With priorities, it waits for the errors' device.
  void Prefetch(const TensorDict& terms) override;

  TensorDict Stored(const TensorDict& rollout, int64_t written) const;
  void Add(const Round& round);
  // On the host. If the buffer is on a device, that is only where its rows are.
  TensorDict Draw();
  int64_t StepsBy(int64_t frames) const;

  Args section_;
  Learners learners_;
  at::Device device_;
  NStepOptions n_step_;
  TimeMode time_ = TimeMode::kStep;
  // Null for single transitions.
  std::unique_ptr<internal::Sequences> sequences_;
  std::unique_ptr<internal::Transitions> transitions_;
  int64_t batch_size_ = 0;
  int64_t warmup_frames_ = 0;
  double steps_per_frame_ = 0;
  // Only for a prioritized buffer.
  std::optional<Schedule> beta_;
  std::unique_ptr<ReplayBuffer> buffer_;
  bool rows_on_device_ = false;
  // Whether every learner is known to have a row.
  bool filled_ = false;

  Rng* rng_ = nullptr;
  int64_t step_ = 0;
  int64_t last_step_ = 0;
  std::optional<TensorDict> picked_;
  std::optional<TensorDict> coming_;
};

// Copies rank 0's buffers of a target network, such as batch norm statistics,
// to all learners. They would otherwise differ, since each target copies its
// own learner's buffers, and a checkpoint holds only one set.
void BroadcastModuleBuffers(const Learners& learners,
                            const TensorDictModule& target);

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_REPLAY_BATCHES_H_
