// What the user should know about a Python environment, but which is no error.

#ifndef TANDEM_ENVS_GYM_WARNINGS_H_
#define TANDEM_ENVS_GYM_WARNINGS_H_

#include <string_view>

namespace tandem::internal {

// Prints to stderr, unless this process has printed the same before. A warning
// of the setup is one that every instance gives as it is built. Thread-safe.
void WarnOnce(std::string_view env_id, std::string_view warning, bool of_setup);

// For an actor, whose learner has printed those.
void SkipSetupWarnings();

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_WARNINGS_H_
