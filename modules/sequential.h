#ifndef TANDEM_MODULES_SEQUENTIAL_H_
#define TANDEM_MODULES_SEQUENTIAL_H_

#include <vector>

#include "tandem/modules/module.h"

namespace tandem {

// Runs modules one after the other on the same container. Its in-keys are those
// that some module reads before any writes them, and its out-keys all that are
// written; each has the spec of its first reader or its last writer. Parameters
// and buffers are nested under each module's position: "0", "1", ...
//
// With several samplers in it, it writes the sum of their log-probabilities:
// under their key if they share one, and otherwise under "action_log_prob".
//
// Throws if two recurrent modules in it claim one state key.
ModulePtr Sequential(const std::vector<ModulePtr>& modules);

}  // namespace tandem

#endif  // TANDEM_MODULES_SEQUENTIAL_H_
