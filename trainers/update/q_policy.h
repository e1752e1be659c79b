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

// The policy of Q-learning: a model like "q_network", with an epsilon that
// falls in a straight line.
class QPolicy {
 public:
  // `section` is the algorithm's. Throws ArgError, which names `algorithm`.
  QPolicy(const AlgorithmInputs& inputs, std::string_view algorithm,
          const Args& section, const EpsilonDefaults& defaults = {});

  // Without exploration. It writes "action_value", [*batch, actions], and the
  // index of the best under action().
  TensorDictModule& q() const { return explorer_.inner(); }
  const Key& action() const { return explorer_.actions().front(); }
  const std::optional<Key>& mask() const { return mask_; }

  // The batch's "next", for q(). A mask that allows nothing, as at an episode's
  // end, then allows all.
  TensorDict Successors(const TensorDict& batch) const;

  // Sets and returns the epsilon for so many frames, or with `uniform` 1.
  // Actors get it with the weights.
  double Explore(int64_t frames, bool uniform = false);

 private:
  ModulePtr policy_;
  Exploration& explorer_;
  std::optional<Key> mask_;
  Schedule epsilon_;
};

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_Q_POLICY_H_
