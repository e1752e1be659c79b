// What PPO and IMPALA have in common.

#ifndef TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_
#define TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_

#include <cstdint>
#include <vector>

#include "tandem/trainers/algorithm.h"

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
  // and `more`: [steps] or [sequences, length].
  TensorDict Arrange(const TensorDict& rollout, std::vector<Key> more) const;

  // One pass: the rows of each minibatch in what Arrange gave.
  std::vector<at::Tensor> Deal(const TensorDict& data, Rng& rng) const;
  static TensorDict Take(const TensorDict& data, const at::Tensor& rows);

 private:
  std::vector<Key> inputs_;
  at::Device device_;
  bool recurrent_;
  bool whole_unrolls_;
  int count_;
  int64_t length_ = 1;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_ALGORITHMS_ON_POLICY_H_
