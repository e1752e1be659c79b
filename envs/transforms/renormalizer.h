// What a learner and its replay buffer need of the running normalisers.
// running_norm.cc defines these.

#ifndef TANDEM_ENVS_TRANSFORMS_RENORMALIZER_H_
#define TANDEM_ENVS_TRANSFORMS_RENORMALIZER_H_

#include <functional>
#include <vector>

#include "tandem/modules/transform.h"

namespace tandem::internal {

// The entries of a rollout that the built-in transforms among these learn from.
std::vector<Key> KeysOfStatistics(const Transform& transform);

// For a round, [environments, steps], after Learn: gives the present scale to
// the rewards that a RunningReturnNorm in `transform` passed on before it had
// any. `reward` is what the whole of `transform` makes of the reward specs.
TensorDict WithEarlyRewardsScaled(Transform& transform, const Composite& reward,
                                  const TensorDict& rollout);

// How to normalise an entry of a stored step again, by the statistics of a
// later time.
struct Renormalizer {
  // What a normaliser writes: an observation, or "reward".
  Key key;
  // Whether no later transform may use that. Otherwise the rest does not apply.
  bool is_last = true;
  // What it is made from. That is "raw/return" for a reward, which follows from
  // two of those and `gamma`.
  Key raw;
  double gamma = 0;
  double clip = 0;
  // Without the clip. It can be captured, and needs the transform to last.
  std::function<at::Tensor(const at::Tensor&)> normalize;
};

// After TransformSpecs.
std::vector<Renormalizer> RenormalizersIn(Transform& transform);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_TRANSFORMS_RENORMALIZER_H_
