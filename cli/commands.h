// What the subcommands do, once their arguments are parsed.

#ifndef TANDEM_CLI_COMMANDS_H_
#define TANDEM_CLI_COMMANDS_H_

#include <string>
#include <vector>

#include "tandem/distributed/actor_options.h"
#include "tandem/trainers/doctor/doctor.h"
#include "tandem/trainers/sweep/sweep.h"

namespace tandem::internal {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// Each reports any error on stderr, and returns the exit status.
int TrainCommand(const std::string& config,
                 const std::vector<std::string>& overrides);

// Exactly one of `options.learner` and `run_dir` is not empty.
int ActorCommand(RemoteActorOptions options, const std::string& run_dir);

int InspectCommand(const std::string& path, bool json);

// As typed; those that are empty were not given.
struct RunArguments {
  std::string run_dir;
  std::vector<std::string> overrides;
  std::string episodes;
  std::string seed;
  std::string against;
  std::string out;
  std::string video;
  bool best = false;
  bool sample = false;
  bool onnx = false;
};
int EvalCommand(const RunArguments& arguments);
int ExportCommand(const RunArguments& arguments);

// Likewise.
struct RolloutArguments {
  std::string env_id;
  std::vector<std::string> env_args;
  std::string envs;
  std::string steps = "100";
  std::string seed;
  std::string out;
  std::string policy;
  bool deterministic = false;
};

int RolloutCommand(const RolloutArguments& arguments);

// Uses only the environment, which may also be a config, and the three numbers.
int CheckEnvCommand(const RolloutArguments& arguments);

// Without `config_with` and the screen.
int SweepCommand(const std::string& config,
                 const std::vector<std::string>& overrides,
                 SweepOptions options);
int CompareCommand(const std::vector<std::string>& runs,
                   const std::string& page);

int ListCommand(const std::string& only, bool json);

int DoctorCommand(const DoctorOptions& options);

}  // namespace tandem::internal

#endif  // TANDEM_CLI_COMMANDS_H_
