// Learning from replay, with any way of exploring:
//
//   for (experience_.Start(round, rng); experience_.Next();) {
//     step_.Take(rng, round.frames_before);
//     target_.SoftUpdate(tau_);
//   }

#ifndef TANDEM_TRAINERS_UPDATE_EXPERIENCE_H_
#define TANDEM_TRAINERS_UPDATE_EXPERIENCE_H_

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

struct ExperienceOptions {
  // Batches are sequences, which a recurrent model needs. The algorithm's
  // section then also has the keys "sequence_length" and "burn_in".
  bool sequences = false;
  // The rest are the defaults of keys.
  int64_t n_steps = 1;
  int64_t batch_size = 256;
  double steps_per_frame = 1;
  bool prioritized = false;
  PrioritizedSampling priorities;
};

// One learner's part of the replay buffer that the config's section "replay"
// describes, and the pace at which it is learned from.
//
// A batch has what the model reads, at the top and under "next", with the
// actions, the reward and the flags. It is [transitions], each of up to
// "n_steps" as from NStepTransitions. With priorities it has "weight", and the
// loss's term "td_error" sets them.
//
// With sequences it is [sequences, burn_in + sequence_length] of single steps,
// for AfterBurnIn, and there is one "td_error" for each sequence.
class Experience final : public Batches {
 public:
  // Reads "gamma" and "n_steps" in the algorithm's section. Throws ArgError.
  Experience(const AlgorithmInputs& inputs, const Args& section,
             const ExperienceOptions& options = {});
  ~Experience() override;

  const NStepOptions& n_step() const { return n_step_; }
  double gamma() const { return n_step_.gamma; }
  // Until it ends there are no batches, and actions should be uniform.
  bool IsWarmingUp(int64_t frames) const { return frames < warmup_frames_; }

  // For the methods of Algorithm that have these names.
  ReplayBuffer* replay() { return buffer_.get(); }
  std::vector<Key> RolloutKeys() const;

  // Stores the round. There is then a batch for each gradient step that is due,
  // drawn from `rng`, which must last that long.
  void Start(const Round& round, Rng& rng);

  bool Next() override;
  // The number of the current batch, which is 1 at the start of the run.
  int64_t step() const { return step_; }
  TensorDict Get() override;
  double share() const override;
  TimeMode time() const override { return time_; }

  // The steps of a batch of sequences that are learned from, [sequences,
  // sequence_length]. They start from the state that `module` reaches over the
  // burn-in, without gradients; or from the stored one, where an unroll has too
  // few earlier steps. {"collector", "mask"} is false for padding.
  TensorDict AfterBurnIn(const TensorDict& batch, TensorDictModule& module,
                         Passes& passes, const Context& context) const;

 private:
  const TensorDict& Picked() override;
  TensorDict Take(const TensorDict& picked) const override;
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

// Gives all learners the first one's buffers, such as a batch norm's. A target
// network has copied each learner's own, and a checkpoint holds only one.
void AlignBuffers(const Learners& learners, const TensorDictModule& target);

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_EXPERIENCE_H_
