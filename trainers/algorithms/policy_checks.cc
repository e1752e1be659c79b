#include "tandem/trainers/algorithms/policy_checks.h"

#include <vector>

#include "tandem/base/args.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/samplers.h"

namespace tandem::internal {

Exploration* FindExplorer(TensorDictModule& policy) {
  for (TensorDictModule* leaf : LeavesOf(policy)) {
    if (auto* explorer = dynamic_cast<Exploration*>(leaf)) return explorer;
  }
  return nullptr;
}

void RefuseUnscoredActions(TensorDictModule& policy, const EnvSpecs& specs) {
  const std::vector<Key> scored = SampledActions(policy);
  for (const TensorDictModule* leaf : LeavesOf(policy)) {
    for (const Key& action : PartsOf(*leaf).actions) {
      if (!specs.action.Has(action) || Has(scored, action)) continue;
      throw ArgError(c10::str("the policy draws ", action,
                              ", but that cannot be trained: a later module "
                              "writes over it, or it leads to a "
                              "last sampler of \"action\", and so counts as a "
                              "latent; give one of them another key"));
    }
  }
}

}  // namespace tandem::internal
