// Which of an environment's observations a built-in model reads.

#ifndef TANDEM_MODULES_MODELS_INPUTS_H_
#define TANDEM_MODULES_MODELS_INPUTS_H_

#include <string>
#include <utility>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

// Those that have any element, for one environment.
std::vector<std::pair<Key, Spec>> ObservationsOfOne(const EnvSpecs& specs);

// The observations that the option `name` lists, for one environment: by
// default all but masks, bookkeeping and central ones. Throws ArgError.
std::vector<std::pair<Key, Spec>> ReadInputs(const EnvSpecs& specs,
                                             const Args& args,
                                             const std::string& name);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_INPUTS_H_
