// What PPO and IMPALA have in common.

#ifndef TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_
#define TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_

#include <cstdint>
#include <vector>

#include "tandem/accelerator/captured_step.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/algorithms/row_picker.h"

namespace tandem::internal {

// Throws ArgError, which names `algorithm`, unless the model has a policy whose
// actions can be scored and a value module that such a rollout can feed.
TensorDict ActorCriticParameters(const AlgorithmInputs& inputs,
                                 const char* algorithm);

// Deals a rollout out at random, as single steps or as sequences.
class Minibatches {
 public:
  // Reads "minibatches" and "sequence_length" in the algorithm's section. With
  // `whole_unrolls`, the second is no key, and even a model without memory gets
  // those.
  Minibatches(const AlgorithmInputs& inputs, const Args& section, int fallback,
              bool whole_unrolls);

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

  struct Dealt {
    // In what Arrange gave.
    at::Tensor rows;
    // Has this learner's share of all learners' rows, and on the CPU the
    // moments of their advantages.
    Learners::Pooled pooled;
    bool standardize;
  };
  // One pass. With `standardize`, each minibatch's advantages will get mean 0
  // and deviation 1 over all learners' rows.
  std::vector<Dealt> Deal(const RowPicker& arranged, Rng& rng,
                          bool standardize) const;

  // On the CPU the minibatch, and on a device what Take makes it from. The next
  // call may overwrite it.
  TensorDict Pick(RowPicker& arranged, const Dealt& dealt);

  // It can be captured.
  TensorDict Take(const TensorDict& picked) const;

 private:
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

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_
