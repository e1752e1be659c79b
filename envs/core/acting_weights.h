#ifndef TANDEM_ENVS_CORE_ACTING_WEIGHTS_H_
#define TANDEM_ENVS_CORE_ACTING_WEIGHTS_H_

#include "tandem/modules/transform.h"
#include "tandem/tensordict/core/restore.h"

namespace tandem::internal {

// What acting needs: the policy's Weights, which are `of_policy`, and any
// Statistics of the transforms.
inline TensorDict ActingWeights(const TensorDict& of_policy,
                                const Transform& transforms) {
  const TensorDict statistics = transforms.Statistics();
  return statistics.Keys().empty()
             ? of_policy.ShallowCopy()
             : of_policy.ShallowCopy().Set("transforms", statistics);
}

inline void LoadActingWeights(const TensorDict& of_policy,
                              const Transform& transforms,
                              const TensorDict& weights) {
  Restore(ActingWeights(of_policy, transforms), weights,
          "the weights do not fit the module");
}

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_ACTING_WEIGHTS_H_
