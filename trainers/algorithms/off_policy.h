// What DQN and SAC have in common.

#ifndef TANDEM_TRAINERS_ALGORITHMS_OFF_POLICY_H_
#define TANDEM_TRAINERS_ALGORITHMS_OFF_POLICY_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/modules/exploration.h"
#include "tandem/objectives/schedule.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/replay/replay_buffer.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/algorithms/backward_pass.h"

namespace tandem::internal {

// The first part of the model's policy, if that is EpsilonGreedy round a module
// that writes `output`, and nothing in the model is recurrent. Else it throws
// ArgError with `needs`.
Exploration& ExplorerOf(const Model& model, const Key& output,
                        const char* needs);

// One learner's part of the replay buffer that the config's section "replay"
// describes, and the pace at which it is learned from.
class Experience {
 public:
  // Reads "gamma" and "n_steps" in the algorithm's section. `actions` are what
  // the policy chooses, beside the environment's own. Throws ArgError.
  Experience(const AlgorithmInputs& inputs, const Args& section,
             const std::vector<Key>& actions);

  double gamma() const { return n_step_.gamma; }
  bool IsWarmingUp(int64_t frames) const { return frames < warmup_frames_; }
  ReplayBuffer& buffer() { return *buffer_; }
  // Those that it reads of a rollout.
  std::vector<Key> RolloutKeys() const;

  // Stores the round, and takes the gradient steps that are then due. After
  // each it calls `stepped` with its number, which is 1 at the start of the
  // run.
  void Learn(const Round& round, Rng& rng, BackwardPass& backward,
             Optimizer& optimizer, c10::function_ref<void(int64_t)> stepped);

  // Laid out as a sample is, also during the warm-up.
  TensorDict Example(const Round& round) const;

  // The batch, from what the backward pass is given. It can be captured.
  TensorDict Take(const TensorDict& picked) const;

 private:
  void Add(const Round& round);
  // Draws a batch, on the host. If the buffer is on a device, that is only
  // where its rows are.
  TensorDict Pick(Rng& rng);
  // With priorities, it waits for the errors' device.
  void Prioritize(const TensorDict& picked, const at::Tensor& errors);
  TensorDict Transitions(const TensorDict& rollout) const;
  void MakeBuffer(const AlgorithmInputs& inputs, const Args& replay,
                  const std::vector<Key>& actions);
  int64_t StepsBy(int64_t frames) const;

  Args section_;
  Learners learners_;
  // Whether every learner is known to have a row.
  bool filled_ = false;
  int local_rank_;
  NStepOptions n_step_;
  at::Device device_;
  bool rows_on_device_ = false;
  std::vector<Key> keys_;
  int64_t batch_size_ = 0;
  int64_t own_batch_size_ = 0;
  int64_t warmup_frames_ = 0;
  double steps_per_frame_ = 0;
  // Only for a prioritized buffer.
  std::optional<Schedule> beta_;
  std::unique_ptr<ReplayBuffer> buffer_;
};

// Gives all learners the first one's buffers, such as a batch norm's. A target
// network has copied each learner's own, and a checkpoint holds only one.
void AlignBuffers(const Learners& learners, const TensorDictModule& target);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_ALGORITHMS_OFF_POLICY_H_
