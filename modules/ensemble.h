#ifndef TANDEM_MODULES_ENSEMBLE_H_
#define TANDEM_MODULES_ENSEMBLE_H_

#include <vector>

#include "tandem/modules/module.h"

namespace tandem {

// Runs modules of one architecture on the same inputs, batched by Vmap. Each
// output, and any recurrent state, has the shape [*batch, members, ...].
// Members sample independently.
//
// All members run the code of the first, and must print the same as it does.
// The ensemble owns copies of their weights, stacked by StackWeights under the
// same keys.
ModulePtr Ensemble(const std::vector<ModulePtr>& members);

}  // namespace tandem

#endif  // TANDEM_MODULES_ENSEMBLE_H_
