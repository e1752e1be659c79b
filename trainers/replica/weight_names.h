// The names by which a config refers to tensors, such as
// "policy/trunk/dense/0/weight" or "transforms/1/observation/mean".

#ifndef TANDEM_TRAINERS_REPLICA_WEIGHT_NAMES_H_
#define TANDEM_TRAINERS_REPLICA_WEIGHT_NAMES_H_

#include <map>
#include <string>

#include "tandem/modules/model.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

inline constexpr const char* kStatisticsPart = "transforms";

using TensorsByName = std::map<std::string, at::Tensor>;

// Laid out as a run's weights are.
TensorDict WeightsOfModel(const Model& model, const Transform& transforms);

// Without the levels that tell parameters from buffers.
TensorsByName ByShortName(const TensorDict& weights);

bool IsInPart(const std::string& name, const std::string& part);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_REPLICA_WEIGHT_NAMES_H_
