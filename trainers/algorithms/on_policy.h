// What PPO and IMPALA have in common.

#ifndef TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_
#define TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_

#include <cstdint>
#include <vector>

#include "tandem/accelerator/captured_step.h"
#include "tandem/objectives/schedule.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/algorithms/row_picker.h"

namespace tandem::internal {

// Throws ArgError, which names `algorithm`, unless the model has a policy whose
// actions can be scored and a value module that such a rollout can feed.
TensorDict ActorCriticParameters(const AlgorithmInputs& inputs,
                                 const char* algorithm);

// From the keys entropy_coef, entropy_coef_decay and entropy_coef_end.
Schedule ReadEntropyCoef(const Args& section, double fallback,
                         int64_t decay_frames);

// Deals a rollout out at random, as single steps or as sequences.
class Minibatches {
 public:
  // Reads "minibatches" and "sequence_length" in the algorithm's section. With
  // `whole_unrolls`, the second is no key, and even a model without memory gets
  // those.
  Minibatches(const AlgorithmInputs& inputs, const Args& section, int fallback,
              bool whole_unrolls);

  int count() const { return count_; }

  // What the modules need to be called with.
  TimeMode time() const {
    return recurrent_ && length_ > 1 ? TimeMode::kSequence : TimeMode::kStep;
  }

  // The entries that the model reads, its actions with their log-probability,
  // and `more`: [steps] or [sequences, length]. On a device they are copied
  // into the same tensors each time.
  RowPicker Arrange(const TensorDict& rollout, std::vector<Key> more);

  // What Arrange and the value estimators read of a rollout.
  std::vector<Key> RolloutKeys() const;

  class Epoch;

  // From what an Epoch has picked. It can be captured.
  TensorDict Take(const TensorDict& picked) const;
  // Which of its steps are no padding; undefined if there is none.
  at::Tensor MaskOf(const TensorDict& picked) const;

 private:
  struct Dealt {
    // In what Arrange gave.
    at::Tensor rows;
    // Has this learner's share of all learners' rows, and on the CPU the
    // moments of their advantages.
    Learners::Pooled pooled;
    bool standardize;
  };

  std::vector<Dealt> Deal(const RowPicker& arranged, Rng& rng,
                          bool standardize) const;
  TensorDict Pick(RowPicker& arranged, const Dealt& dealt);
  TensorDict AdvantageMoments(const TensorDict& picked) const;

  Learners learners_;
  std::vector<Key> inputs_;
  at::Device device_;
  bool recurrent_;
  bool whole_unrolls_;
  int count_;
  int64_t length_ = 1;
  // Both are for a device.
  TensorDict resident_;
  CapturedStep moments_;
};

// One pass over the data, a minibatch at a time.
class Minibatches::Epoch {
 public:
  // With `standardize`, each minibatch's advantages get mean 0 and deviation 1
  // over all learners' rows. The first two must outlive it.
  Epoch(Minibatches& minibatches, RowPicker& arranged, Rng& rng,
        bool standardize)
      : minibatches_(minibatches),
        arranged_(arranged),
        dealt_(minibatches.Deal(arranged, rng, standardize)),
        picked_(minibatches.Pick(arranged, dealt_.front())) {}

  bool done() const { return index_ == dealt_.size(); }
  // This learner's part of the minibatch.
  double share() const { return dealt_[index_].pooled.share; }
  // On the CPU the minibatch, and on a device what Take makes it from. Advance
  // may overwrite it.
  const TensorDict& picked() const { return picked_; }

  void Advance() {
    if (++index_ < dealt_.size())
      picked_ = minibatches_.Pick(arranged_, dealt_[index_]);
  }

 private:
  Minibatches& minibatches_;
  RowPicker& arranged_;
  std::vector<Dealt> dealt_;
  size_t index_ = 0;
  TensorDict picked_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_
