#ifndef TANDEM_OBJECTIVES_CORE_SOFT_ACTIONS_H_
#define TANDEM_OBJECTIVES_CORE_SOFT_ACTIONS_H_

#include <vector>

#include "tandem/modules/module.h"
#include "tandem/objectives/sac_loss.h"

namespace tandem::internal {

// What SAC needs to know of a policy's actions.
struct SoftActions {
  SoftActions(TensorDictModule& policy, const TensorDict& batch,
              const SacLossOptions& options);

  // In the batch.
  std::vector<Key> keys;
  // What is added to each log-probability. With `normalize_entropy` it is the
  // sum of the logarithms of half of each finite range, and otherwise 0.
  double log_unit = 0;
  // In the units of that sum.
  double target_entropy = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_SOFT_ACTIONS_H_
