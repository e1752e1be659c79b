#ifndef TANDEM_TRAINERS_CORE_PARAMETER_GROUPS_H_
#define TANDEM_TRAINERS_CORE_PARAMETER_GROUPS_H_

#include <vector>

#include "tandem/base/args.h"
#include "tandem/objectives/adam.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal {

// From "groups" and "weight_decay" in the section "optimizer", whose learning
// rate is `rate`. `trained` may have parameters beside the model's, which are
// named by their keys and decay only in a group. Throws ArgError.
std::vector<AdamGroup> ReadParameterGroups(const Args& section, double rate,
                                           const Model& model,
                                           const TensorDict& trained);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CORE_PARAMETER_GROUPS_H_
