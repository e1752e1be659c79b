// A policy's joint distribution, in a plan.

#ifndef TANDEM_OBJECTIVES_HEADS_SCORES_H_
#define TANDEM_OBJECTIVES_HEADS_SCORES_H_

#include "tandem/modules/plan/lowering.h"

namespace tandem::internal {

// The log-probability of each row's actions, and the entropy: sums over the
// policy's samplers.
struct JointScore {
  // Adds the policy. `action` is as for ScorersOf. Throws if a sampler does not
  // give one float32 for each row.
  JointScore(plan::Lowering& lowering, TensorDictModule& policy,
             const TensorDict& batch, const Key& action);

  plan::Slot log_prob;
  plan::Slot entropy;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_SCORES_H_
