// Normalisation by running statistics, which change only in Transform::Learn.
// In a run, the learner calls that on each round and sends the statistics to
// the actors with the weights, so they are constant within an unroll and in
// evaluation. The inputs of Learn are added to the observation, under "raw".
//
// Both transforms take their shapes from the environment's specs. Outside an
// environment, call TransformSpecs first.

#ifndef TANDEM_ENVS_TRANSFORMS_RUNNING_NORM_H_
#define TANDEM_ENVS_TRANSFORMS_RUNNING_NORM_H_

#include <functional>
#include <vector>

#include "tandem/envs/transforms/transform_keys.h"
#include "tandem/modules/transform.h"

namespace tandem {

// Standardises each element, and clips it to [-clip, clip]. By default it acts
// on "observation"; without such a tensor, on every float observation except
// masks and the entries that transforms have added.
TransformPtr RunningObservationNorm(double clip = 10,
                                    const TransformKeys& keys = {});

// Divides "reward" by the standard deviation of the discounted return, and
// clips it to [-clip, clip].
TransformPtr RunningReturnNorm(double gamma = 0.99, double clip = 10);

namespace internal {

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

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_RUNNING_NORM_H_
