// What the two kinds of Batches need to know of a model.

#ifndef TANDEM_TRAINERS_UPDATE_MODEL_KEYS_H_
#define TANDEM_TRAINERS_UPDATE_MODEL_KEYS_H_

#include <vector>

#include "tandem/modules/model.h"

namespace tandem::internal {

// What its samplers draw and its explorers disturb, which may be other than the
// environment's actions.
std::vector<Key> ChosenActions(TensorDictModule& policy);

// The in-keys of both modules.
std::vector<Key> InKeysOf(const Model& model);

bool IsRecurrent(const Model& model);

// Throws ArgError if the model reads one of these, which the algorithm sets.
void RefuseInputs(const Model& model, const std::vector<Key>& keys);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_UPDATE_MODEL_KEYS_H_
