// Reading, loading and stacking the weights of modules.

#ifndef TANDEM_MODULES_WEIGHTS_H_
#define TANDEM_MODULES_WEIGHTS_H_

#include <vector>

#include "tandem/modules/module.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

// The module's state dict: its tensors, not copies, under "parameters" and
// "buffers".
TensorDict Weights(const TensorDictModule& module);

// Copies what Weights gave for a module of the same architecture, from any
// device. Throws, having changed nothing, if a key, shape or dtype differs.
void LoadWeights(TensorDictModule& module, const TensorDict& weights);

// As LoadWeights, for the result of TensorDictModule::Parameters.
void LoadParameters(TensorDictModule& module, const TensorDict& parameters);

// Copies of the Weights of modules of one architecture, with the batch size
// [modules]. The parameters are new leaves, ready to be trained.
TensorDict StackWeights(const std::vector<ModulePtr>& modules);

}  // namespace tandem

#endif  // TANDEM_MODULES_WEIGHTS_H_
