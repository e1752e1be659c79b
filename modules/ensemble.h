#ifndef TANDEM_MODULES_ENSEMBLE_H_
#define TANDEM_MODULES_ENSEMBLE_H_

#include <vector>

#include "tandem/modules/module.h"

namespace tandem {

// Runs modules of one architecture on the same inputs, all at once, under Vmap.
// Each output, and any recurrent state, has the shape [*batch, members, ...],
// and each member makes random draws of its own.
//
// All run the code of the first, and must print as it does. It starts from
// copies of the members' weights, as StackWeights gives them, and has those as
// its own, under the same keys.
ModulePtr Ensemble(const std::vector<ModulePtr>& members);

}  // namespace tandem

#endif  // TANDEM_MODULES_ENSEMBLE_H_
