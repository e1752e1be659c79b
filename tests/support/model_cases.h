// Models that together have every operation of a plan, and opaque steps in
// every place.

#ifndef TANDEM_TESTS_SUPPORT_MODEL_CASES_H_
#define TANDEM_TESTS_SUPPORT_MODEL_CASES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tandem/modules/model.h"

namespace tandem::test {

struct ModelCase {
  std::string name;
  // For one environment.
  EnvSpecs specs;
  Model model;
  // The opaque steps when it acts, and when it learns.
  size_t opaque_acting = 0;
  size_t opaque_learning = 0;
};

// Each call gives new models, whose weights depend on `seed`.
std::vector<ModelCase> ActorCriticCases(uint64_t seed = 0);
std::vector<ModelCase> QNetworkCases(uint64_t seed = 0);
std::vector<ModelCase> SoftActorCriticCases(uint64_t seed = 0);
std::vector<ModelCase> DeterministicActorCriticCases(uint64_t seed = 0);

// Random observations, with masks that allow something, and for a recurrent
// model its state and "is_init".
TensorDict RandomInputs(const ModelCase& given, at::IntArrayRef batch,
                        Rng& rng);

// Of policy and value.
TensorDict ParametersOf(const Model& model);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_MODEL_CASES_H_
