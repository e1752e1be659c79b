#ifndef TANDEM_MODULES_WEIGHTS_H_
#define TANDEM_MODULES_WEIGHTS_H_

#include "tandem/modules/module.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

// All that a module acts by: its tensors, not copies, under "parameters" and
// "buffers".
TensorDict Weights(const TensorDictModule& module);

// Copies what Weights gave for a module of the same architecture, from any
// device. Throws, having changed nothing, if a key, shape or dtype differs.
void LoadWeights(TensorDictModule& module, const TensorDict& weights);

}  // namespace tandem

#endif  // TANDEM_MODULES_WEIGHTS_H_
