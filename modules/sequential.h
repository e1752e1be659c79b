#ifndef TANDEM_MODULES_SEQUENTIAL_H_
#define TANDEM_MODULES_SEQUENTIAL_H_

#include <vector>

#include "tandem/modules/module.h"

namespace tandem {

// Runs modules one after the other on the same container. Its in-keys are those
// that some module reads before any writes them, and its out-keys all that are
// written. Parameters and buffers are nested under each module's position: "0",
// "1", ...
ModulePtr Sequential(std::vector<ModulePtr> modules);

}  // namespace tandem

#endif  // TANDEM_MODULES_SEQUENTIAL_H_
