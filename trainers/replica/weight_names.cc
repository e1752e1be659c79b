#include "tandem/trainers/replica/weight_names.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tandem/envs/core/acting_weights.h"
#include "tandem/modules/weights.h"

namespace tandem::internal {

TensorsByName ByShortName(const TensorDict& weights) {
  TensorsByName named;
  for (const auto& [key, tensor] : weights.Leaves()) {
    const auto names = key.names();
    TORCH_CHECK(names.size() > 2, "the weights have an entry ", key,
                " that no model has");
    named[absl::StrCat(names[names[1] == kStatisticsPart ? 1 : 0], "/",
                       absl::StrJoin(names.begin() + 2, names.end(), "/"))] =
        tensor;
  }
  return named;
}

TensorDict WeightsOfModel(const Model& model, const Transform& transforms) {
  TensorDict all = TensorDict().Set(
      "policy", ActingWeights(Weights(*model.policy), transforms));
  return model.value == nullptr ? all : all.Set("value", Weights(*model.value));
}

bool IsInPart(const std::string& name, const std::string& part) {
  return name == part || name.starts_with(part + "/");
}

}  // namespace tandem::internal
