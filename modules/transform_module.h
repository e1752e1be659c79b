#ifndef TANDEM_MODULES_TRANSFORM_MODULE_H_
#define TANDEM_MODULES_TRANSFORM_MODULE_H_

#include <vector>

#include "tandem/modules/module.h"
#include "tandem/modules/transform.h"

namespace tandem {

// A transform's Forward as a layer of a model. The keys say what it reads and
// writes. Its Statistics are the module's buffers, and one that has any cannot
// be cloned.
//
// A transform that changes the container's device gives a new container, so use
// what Forward returns.
ModulePtr AsModule(TransformPtr transform, std::vector<Key> in_keys,
                   std::vector<Key> out_keys);

}  // namespace tandem

#endif  // TANDEM_MODULES_TRANSFORM_MODULE_H_
