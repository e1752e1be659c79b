#ifndef TANDEM_TRAINERS_TRAINED_SAVED_WEIGHTS_H_
#define TANDEM_TRAINERS_TRAINED_SAVED_WEIGHTS_H_

#include <filesystem>
#include <string>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// The weights of a run, of its best policy or of one of its checkpoints.
struct SavedWeights {
  // For a run that has not finished, those of its newest checkpoint. Throws
  // ArgError if the folder has none, and a StatusError if they are damaged.
  static SavedWeights Open(const std::filesystem::path& folder);

  // The one with their config.yaml: the given folder, or that checkpoint.
  std::filesystem::path folder;
  // Under "policy" and "value".
  TensorDict weights;
};

// The folder of a run's best policy. That is the run's own, if it has finished
// without an evaluation on the way. Throws ArgError if it has none.
std::filesystem::path BestPolicyOf(const std::filesystem::path& run);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_SAVED_WEIGHTS_H_
