#ifndef TANDEM_ENVS_ACTING_WEIGHTS_H_
#define TANDEM_ENVS_ACTING_WEIGHTS_H_

#include "tandem/modules/module.h"
#include "tandem/modules/transform.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/restore.h"

namespace tandem::internal {

// What acting needs: the policy's Weights, and any Statistics of the
// transforms.
inline TensorDict ActingWeights(const TensorDictModule& policy,
                                const Transform& transforms) {
  const TensorDict statistics = transforms.Statistics();
  return statistics.Keys().empty()
             ? Weights(policy)
             : Weights(policy).Set("transforms", statistics);
}

inline void LoadActingWeights(TensorDictModule& policy,
                              const Transform& transforms,
                              const TensorDict& weights) {
  Restore(ActingWeights(policy, transforms), weights,
          "the weights do not fit the module");
}

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_ACTING_WEIGHTS_H_
