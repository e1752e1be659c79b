#ifndef TANDEM_TRAINERS_ALGORITHM_H_
#define TANDEM_TRAINERS_ALGORITHM_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "tandem/base/args.h"
#include "tandem/base/registry.h"
#include "tandem/base/rng.h"
#include "tandem/modules/model.h"
#include "tandem/tensordict/tensordict.h"
#include "tandem/trainers/learners.h"

namespace tandem::internal {

// What differs between algorithms: how a round of data changes the model.
class Algorithm {
 public:
  virtual ~Algorithm() = default;

  // `rollout` is this learner's [environments, steps], and `frames` were
  // learned from before it. All randomness must come from `rng`. Every learner
  // must end with the same parameters and metrics. One that is not finite ends
  // the run.
  virtual Metrics Update(TensorDict rollout, int64_t frames, Rng& rng) = 0;

  // All that it has between updates, beside the model.
  virtual TensorDict Save() const = 0;
  virtual void Load(const TensorDict& state) = 0;
};

struct AlgorithmInputs {
  EnvSpecs specs;
  Model model;
  // The whole of it. The factory must read every key that it knows.
  Args config;
  Learners learners;
  // In an update, of the learner that has fewest.
  int64_t frames_per_learner = 0;
  int64_t decay_frames = 0;
};

using AlgorithmFactory =
    std::function<std::unique_ptr<Algorithm>(const AlgorithmInputs&)>;

inline Registry<AlgorithmFactory>& Algorithms() {
  static auto* const algorithms = new Registry<AlgorithmFactory>("algorithm");
  return *algorithms;
}

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_ALGORITHM_H_
