// Normalisation by statistics that only Transform::Learn changes. In a run the
// learner calls that on each round, and the statistics reach the actors with
// the weights; so they are fixed within an unroll, and in evaluation. What
// Learn needs is added to the observation, under "raw".
//
// Both take their shapes from the environment's specs, so elsewhere they need
// TransformSpecs first.

#ifndef TANDEM_ENVS_TRANSFORMS_RUNNING_NORM_H_
#define TANDEM_ENVS_TRANSFORMS_RUNNING_NORM_H_

#include <functional>
#include <vector>

#include "tandem/envs/transforms/transform_keys.h"
#include "tandem/modules/transform.h"

namespace tandem {

// Gives each element mean 0 and standard deviation 1, and then clips it to lie
// within `clip` of 0. By default it acts on "observation"; if there is no such
// tensor, on every float observation but masks and what transforms have added.
TransformPtr RunningObservationNorm(double clip = 10,
                                    const TransformKeys& keys = {});

// Divides "reward" by the standard deviation of the discounted return, and
// clips it likewise.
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
