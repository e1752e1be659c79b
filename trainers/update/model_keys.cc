#include "tandem/trainers/update/model_keys.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "tandem/modules/core/samplers.h"
#include "tandem/modules/exploration.h"
#include "tandem/specs/step_keys.h"

namespace tandem::internal {

std::vector<Key> ChosenActions(TensorDictModule& policy) {
  std::vector<Key> actions = SampledActions(policy);
  for (const TensorDictModule* leaf : LeavesOf(policy)) {
    if (const auto* explorer = dynamic_cast<const Exploration*>(leaf))
      std::ranges::copy(explorer->actions(), std::back_inserter(actions));
  }
  return actions;
}

std::vector<Key> InKeysOf(const Model& model) {
  std::vector<Key> keys = model.policy->in_keys();
  if (model.value != nullptr)
    std::ranges::copy(model.value->in_keys(), std::back_inserter(keys));
  return keys;
}

bool IsRecurrent(const Model& model) {
  return !model.policy->state_spec().Leaves().empty() ||
         (model.value != nullptr &&
          !model.value->state_spec().Leaves().empty());
}

void RefuseInputs(const Model& model, const std::vector<Key>& keys) {
  const std::vector<Key> read = InKeysOf(model);
  for (const Key& key : keys) {
    if (!Has(read, key)) continue;
    throw ArgError(
        c10::str("the model reads ", key,
                 ", which is a name that the algorithm needs; give the "
                 "observation another with the transform RenameKeys"));
  }
}

}  // namespace tandem::internal
