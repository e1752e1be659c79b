// Starting a run from saved weights, for `init_from`.

#ifndef TANDEM_TRAINERS_REPLICA_INITIAL_WEIGHTS_H_
#define TANDEM_TRAINERS_REPLICA_INITIAL_WEIGHTS_H_

#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/modules/model.h"
#include "tandem/modules/transform.h"
#include "tandem/trainers/config/settings.h"

namespace tandem::internal {

// Copies in the weights for this group of agents, whose name is otherwise
// empty. Returns a sentence for each tensor that is left as it was or not used,
// and throws ArgError for any such unless `start` is partial. A source without
// a critic is no misfit.
std::vector<std::string> LoadInitialWeights(const Args& config,
                                            const StartSettings& start,
                                            const std::string& group,
                                            const Model& model,
                                            const Transform& transforms);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_REPLICA_INITIAL_WEIGHTS_H_
