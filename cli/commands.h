// What the subcommands do, once their arguments are parsed.

#ifndef TANDEM_CLI_COMMANDS_H_
#define TANDEM_CLI_COMMANDS_H_

#include <string>
#include <vector>

namespace tandem::internal {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// Each reports any error on stderr, and returns the exit status.
int TrainCommand(const std::string& config,
                 const std::vector<std::string>& overrides);

// Exactly one of `connect` and `run_dir` is not empty.
int ActorCommand(const std::string& connect, const std::string& run_dir,
                 double wait_s);

}  // namespace tandem::internal

#endif  // TANDEM_CLI_COMMANDS_H_
