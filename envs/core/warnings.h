// What the user should know about an environment, but which is no error. All
// of these are thread-safe.

#ifndef TANDEM_ENVS_CORE_WARNINGS_H_
#define TANDEM_ENVS_CORE_WARNINGS_H_

#include <string>
#include <string_view>
#include <vector>

namespace tandem::internal {

// Prints to stderr, unless this process has had the same before.
void WarnOnce(std::string_view warning);

// For an actor: from now on warnings are not printed, but kept for its learner.
void KeepWarnings();
std::vector<std::string> TakeWarnings();

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_WARNINGS_H_
