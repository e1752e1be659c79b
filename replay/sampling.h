// The sampling strategies of a ReplayBuffer.

#ifndef TANDEM_REPLAY_SAMPLING_H_
#define TANDEM_REPLAY_SAMPLING_H_

#include <cstdint>
#include <variant>

#include "tandem/tensordict/key.h"

namespace tandem {

// Uniform over the rows, with replacement.
struct UniformSampling {};

// Epochs in which each row is drawn once; an epoch's last sample may be
// smaller. Rows that are added during an epoch may wait for the next.
struct SamplingWithoutReplacement {};

// Prioritized experience replay (Schaul et al., 2016): P(i) is proportional to
// (priority + epsilon) ^ alpha. A new row gets the greatest priority so far, at
// least 1. Samples have the importance weight "weight", float32 [count]: (min P
// / P(i)) ^ beta.
struct PrioritizedSampling {
  double alpha = 0.6;
  double beta = 0.4;
  double epsilon = 1e-8;
};

// Uniform over the slices of `length` consecutive steps within one episode,
// with the batch size [count, length]. A shorter episode is never drawn.
// Samples have "is_init", which is true at each slice's first step.
struct SliceSampling {
  int64_t length = 1;
  Key done = {"next", "done"};
};

// A save records the index in this variant, so add new strategies last.
using Sampling = std::variant<UniformSampling, SamplingWithoutReplacement,
                              PrioritizedSampling, SliceSampling>;

}  // namespace tandem

#endif  // TANDEM_REPLAY_SAMPLING_H_
