#ifndef TANDEM_TRAINERS_REPLICA_TRAINING_STATE_H_
#define TANDEM_TRAINERS_REPLICA_TRAINING_STATE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "tandem/accelerator/transfer.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/trainers/core/slices.h"
#include "tandem/trainers/replica/replica.h"

namespace tandem::internal {

// A Replica for each of this rank's slices, which it keeps identical to all
// others. Methods throw, and those that are not const are calls of the whole
// group.
class TrainingState {
 public:
  // `settings` and `group` must outlive it.
  TrainingState(const Args& config, const Settings& settings,
                const EnvDescription& env, int64_t decay_frames, Group& group);

  // For all that they have alike.
  const Replica& replica() const { return *replicas_.front(); }
  // Those of each in turn.
  std::vector<ReplayBuffer*> replays() const;

  // Takes the first slice's weights, and returns whether all learners round
  // alike. If not, each update ends by taking them again.
  bool Align();
  // `on_host` has the rollout's entries under the replica's host_keys().
  Metrics Update(const Round& round, const Download& on_host, int64_t update);
  void Load(const TensorDict& state);

  // Those spent on or waiting for other learners in updates since the last
  // call.
  double TakeSharingSeconds() const { return slices_->TakeSeconds(); }

 private:
  // A copy of one slice's rows, which is laid out as if they had come alone.
  TensorDict RowsOfSlice(const TensorDict& rollout, int own) const;
  void TakeFirstSlices(TensorDict (Replica::*tensors)() const);

  const Settings& settings_;
  Group& group_;
  std::shared_ptr<Slices> slices_;
  std::vector<std::unique_ptr<Replica>> replicas_;
  bool round_alike_ = true;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_REPLICA_TRAINING_STATE_H_
