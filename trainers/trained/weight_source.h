#ifndef TANDEM_TRAINERS_TRAINED_WEIGHT_SOURCE_H_
#define TANDEM_TRAINERS_TRAINED_WEIGHT_SOURCE_H_

#include <filesystem>
#include <map>
#include <string>

#include "tandem/base/args.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// What init_from names: a folder for SavedWeights, or an export. It needs
// neither the environment nor the model that made them.
struct WeightSource {
  // Throws.
  static WeightSource Open(const std::filesystem::path& path);

  // Opening this gives the same, even if a run goes on meanwhile.
  std::filesystem::path folder;
  // The section "model" of its config.
  Args model;
  // As StartSettings has them.
  std::map<std::string, TensorDict> weights;
  std::string sha256;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_WEIGHT_SOURCE_H_
