// An environment's specs, as exports and messages have them.

#ifndef TANDEM_ENVS_CORE_ENV_SPECS_JSON_H_
#define TANDEM_ENVS_CORE_ENV_SPECS_JSON_H_

#include "nlohmann/json.hpp"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

nlohmann::ordered_json SpecsToJson(const EnvSpecs& specs);
// Throws for anything else.
EnvSpecs SpecsFromJson(const nlohmann::json& all);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_ENV_SPECS_JSON_H_
