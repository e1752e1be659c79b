// Model: a policy with its value function. Models are registered by id, so that
// a config can name one and an actor can build it.

#ifndef TANDEM_MODULES_MODEL_H_
#define TANDEM_MODULES_MODEL_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/at_startup.h"
#include "tandem/base/rng.h"
#include "tandem/modules/module.h"
#include "tandem/specs/env_specs.h"

namespace tandem {

struct Model {
  // Writes the environment's actions. This is the part that actors run.
  ModulePtr policy;
  // Writes "state_value", [*batch, 1], or what the algorithm needs instead. May
  // be null if the algorithm has no critic.
  ModulePtr value;
};

// An actor-critic with a shared trunk, which has one set of parameters and one
// recurrent state. For separate networks, fill in a Model directly.
Model SharedActorCritic(const ModulePtr& shared, const ModulePtr& actor,
                        const ModulePtr& critic);

// Gets the environment's batched specs. It must read every option that it
// supports from `args`, since an unread option is an error.
using ModelFactory =
    std::function<Model(const EnvSpecs& specs, const Args& args)>;

// With the id of a built-in model, yours replaces it.
void RegisterModel(std::string_view id, ModelFactory factory);

// In alphabetical order. docs/models.md has those that are built in.
std::vector<std::string> ModelIds();

// The initial weights depend on `rng` alone, also for layers that use
// libtorch's global generator. Lazy modules take their sizes from the specs.
// Throws ArgError for an unknown id or option, or a bad value. `args` may be a
// config's whole section "model", with the id in it.
Model MakeModel(std::string_view id, const EnvSpecs& specs, const Args& args,
                Rng rng);

}  // namespace tandem

// Registers a factory before `main`. A cc_library that holds this needs
// `alwayslink = True`.
#define TANDEM_REGISTER_MODEL(id, ...) \
  TANDEM_INTERNAL_AT_STARTUP(::tandem::RegisterModel(id, __VA_ARGS__))

#endif  // TANDEM_MODULES_MODEL_H_
