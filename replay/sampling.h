// The ways to draw from a ReplayBuffer.
#ifndef TANDEM_REPLAY_SAMPLING_H_
#define TANDEM_REPLAY_SAMPLING_H_

#include <cstdint>
#include <variant>

#include "tandem/tensordict/key.h"

namespace tandem {

// Each row alike, with replacement.
struct UniformSampling {};

// Each row once, and then all anew; the last sample of such a pass may be
// smaller. Rows that are added meanwhile may wait for the next.
struct SamplingWithoutReplacement {};

// In proportion to (priority + epsilon) ^ alpha (Schaul et al., 2016). A new
// row gets the greatest priority so far, at least 1. Samples have "weight",
// float32 [count]: (the least probability of any row / this row's) ^ beta.
struct PrioritizedSampling {
  double alpha = 0.6;
  double beta = 0.4;
  double epsilon = 1e-8;
};

// Consecutive steps of one episode, each such slice alike, with the batch size
// [count, length]. A shorter episode is never drawn. Samples have "is_init",
// which is true at each slice's first step.
struct SliceSampling {
  int64_t length = 1;
  Key done = {"next", "done"};
};

// A save records the position of its way here, so new ones go last.
using Sampling = std::variant<UniformSampling, SamplingWithoutReplacement,
                              PrioritizedSampling, SliceSampling>;

}  // namespace tandem

#endif  // TANDEM_REPLAY_SAMPLING_H_
