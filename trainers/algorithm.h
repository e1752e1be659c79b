#ifndef TANDEM_TRAINERS_ALGORITHM_H_
#define TANDEM_TRAINERS_ALGORITHM_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "tandem/base/args.h"
#include "tandem/base/registry.h"
#include "tandem/base/rng.h"
#include "tandem/modules/model.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

using Metrics = std::map<std::string, double>;

// What differs between algorithms: how a round of data changes the model.
class Algorithm {
 public:
  virtual ~Algorithm() = default;

  // `rollout` is [environments, steps], and `frames` were learned from before
  // it. All randomness must come from `rng`. A metric that is not finite ends
  // the run.
  virtual Metrics Update(TensorDict rollout, int64_t frames, Rng& rng) = 0;
};

struct AlgorithmInputs {
  EnvSpecs specs;
  Model model;
  Args config;  // The whole of it. The factory must read every key that it
                // knows.
  int64_t frames_per_update = 0;
  int64_t decay_frames = 0;
  // To be called between gradient steps. It throws if the run has been
  // interrupted.
  std::function<void()> check_interrupted;
};

using AlgorithmFactory =
    std::function<std::unique_ptr<Algorithm>(const AlgorithmInputs&)>;

inline Registry<AlgorithmFactory>& Algorithms() {
  static auto* const algorithms = new Registry<AlgorithmFactory>("algorithm");
  return *algorithms;
}

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_ALGORITHM_H_
