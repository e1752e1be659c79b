#ifndef TANDEM_TRAINERS_UPDATE_Q_POLICY_H_
#define TANDEM_TRAINERS_UPDATE_Q_POLICY_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "tandem/modules/exploration.h"
#include "tandem/objectives/schedule.h"
#include "tandem/trainers/algorithm.h"

namespace tandem {

// The defaults of the keys epsilon_start, epsilon_end and epsilon_frames.
struct EpsilonDefaults {
  double start = 1;
  double end = 0.05;
  int64_t frames = 10'000;
};

// The epsilon-greedy policy of a Q-learning algorithm, for a model like
// "q_network". Epsilon is annealed linearly.
class QPolicy {
 public:
  // `section` is the algorithm's. Throws ArgError, which names `algorithm`.
  QPolicy(const AlgorithmInputs& inputs, std::string_view algorithm,
          const Args& section, const EpsilonDefaults& defaults = {});

  // The Q-network without exploration. It writes "action_value", [*batch,
  // actions], and the greedy action's index under action().
  TensorDictModule& q() const { return explorer_.inner(); }
  const Key& action() const { return explorer_.actions().front(); }
  const std::optional<Key>& mask() const { return mask_; }

  // The batch's "next", as the input of q(). An action mask that allows
  // nothing, as at an episode's end, is replaced by one that allows everything.
  TensorDict Successors(const TensorDict& batch) const;

  // Sets and returns the epsilon for `frames`, or 1 if `uniform`. Actors get it
  // with the weights.
  double UpdateEpsilon(int64_t frames, bool uniform = false);

 private:
  ModulePtr policy_;
  Exploration& explorer_;
  std::optional<Key> mask_;
  Schedule epsilon_;
};

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_Q_POLICY_H_
