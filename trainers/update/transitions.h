#ifndef TANDEM_TRAINERS_UPDATE_TRANSITIONS_H_
#define TANDEM_TRAINERS_UPDATE_TRANSITIONS_H_

#include <vector>

#include "tandem/envs/transforms/renormalizer.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal {

// What a replay buffer keeps of each step, and how a sample is made of that.
// With replay.renormalize, it keeps what a running normaliser was given, so
// that samples get the statistics of their own time.
class Transitions {
 public:
  // With `sequences`, a step has neither its successor's recurrent state nor a
  // sum of rewards.
  Transitions(const AlgorithmInputs& inputs, const NStepOptions& n_step,
              bool sequences);

  // Those that it reads of a rollout.
  const std::vector<Key>& keys() const { return keys_; }

  // With the rollout's batch size.
  TensorDict ToStore(const TensorDict& rollout) const;
  // It can be captured.
  TensorDict Restored(TensorDict stored) const;

 private:
  void KeepRaw(const Renormalizer& normaliser);

  TransformPtr transforms_;
  NStepOptions n_step_;
  std::vector<Key> keys_;
  std::vector<Renormalizer> normalisers_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_UPDATE_TRANSITIONS_H_
