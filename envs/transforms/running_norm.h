// Normalisation by running statistics, which change only in Transform::Learn.
// In a run, the learner calls that on each round and sends the statistics to
// the actors with the weights, so they are constant within an unroll and in
// evaluation. The inputs of Learn are added to the observation, under "raw".
//
// Both transforms take their shapes from the environment's specs. Outside an
// environment, call TransformSpecs first.

#ifndef TANDEM_ENVS_TRANSFORMS_RUNNING_NORM_H_
#define TANDEM_ENVS_TRANSFORMS_RUNNING_NORM_H_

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

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_RUNNING_NORM_H_
