#include "tandem/cli/commands.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>

#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tandem/base/heap.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/cli/inspect.h"
#include "tandem/distributed/actor/actor.h"
#include "tandem/distributed/learner/job_limits.h"
#include "tandem/distributed/remote_actor.h"
#include "tandem/envs/check_env.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/run/stop_signal.h"
#include "tandem/trainers/run/train.h"
#include "tandem/trainers/trained/record_rollout.h"
#include "tandem/trainers/trained/use_run.h"

namespace tandem::internal {
namespace {

int Report(const absl::Status& status) {
  if (status.ok()) return 0;
  std::cerr << "tandem: ";
  for (const std::string_view line : absl::StrSplit(status.message(), '\n'))
    std::cerr << Printable(line) << '\n';
  if (ReceivedSignal() != 0) return 128 + ReceivedSignal();
  // Another rank had the signal.
  if (absl::IsCancelled(status)) return 128 + SIGTERM;
  return absl::IsInvalidArgument(status) ? kExitUsage : kExitFailure;
}

// Gloo and environments print, and that is no result of the command.
void PrintToStderr() { dup2(STDERR_FILENO, STDOUT_FILENO); }

absl::Status Flushed() {
  return std::cout.flush() ? absl::OkStatus()
                           : absl::UnavailableError("cannot write to stdout");
}

absl::Status Inspect(const std::string& path, bool json) {
  TANDEM_ASSIGN_OR_RETURN(const TensorDict data, LoadMapped(path));
  std::cout << (json ? DescribeAsJson(data) : DescribeAsTable(data));
  return Flushed();
}

absl::StatusOr<RolloutRequest> Parsed(const RolloutArguments& typed,
                                      double least_steps) {
  const Args numbers = {
      {"--envs", typed.envs}, {"--steps", typed.steps}, {"--seed", typed.seed}};
  RolloutRequest request = {
      .env_id = typed.env_id,
      .envs = numbers.Get("--envs", int64_t{1},
                          {.min = 1, .max = kMaxEnvsPerShard}),
      .steps =
          numbers.Get("--steps", int64_t{1}, {.min = least_steps, .max = 1e15}),
      .seed = numbers.Get("--seed", uint64_t{0}),
      .out = typed.out,
      .run_dir = typed.policy,
      .deterministic = typed.deterministic};
  TANDEM_ASSIGN_OR_RETURN(request.env_args, ParseOverrides(typed.env_args));
  return request;
}

absl::Status Roll(const RolloutArguments& typed) {
  TANDEM_ASSIGN_OR_RETURN(const RolloutRequest request, Parsed(typed, 1));
  TANDEM_RETURN_IF_ERROR(RecordRollout(request));
  std::cerr << "saved [" << request.envs << ", " << request.steps
            << "] frames in " << Printable(request.out) << '\n';
  return absl::OkStatus();
}

absl::Status CheckEnv(const RolloutArguments& typed) {
  TANDEM_ASSIGN_OR_RETURN(const RolloutRequest request, Parsed(typed, 2));
  const EnvOptions options = {.batch = request.envs, .args = request.env_args};
  const CheckEnvOptions check = {.steps = request.steps, .seed = request.seed};
  const auto make = [&] {
    // As in training, every constructor draws the same numbers.
    const ScopedSeed seed(Rng(request.seed).Fork(0));
    return MakeEnv(typed.env_id, options);
  };
  const CheckEnvReport report = CheckEnvSpecs(make, check);
  std::cout << Printable(typed.env_id) << " passed " << check.steps
            << " steps of " << options.batch << " environments, in which "
            << report.episodes_ended << " episodes ended\n";
  if (report.episodes_ended == 0)
    std::cout << "To check the end of an episode too, raise --steps.\n";
  std::cout << (report.has_snapshots
                    ? "It has snapshots, so its episodes go on when their "
                      "actor is lost.\n"
                    : "It has no snapshots, so its episodes restart when their "
                      "actor is lost.\n");
  if (!report.snapshot_failure.empty())
    std::cout << "Cause: " << Printable(report.snapshot_failure) << '\n';
  return absl::OkStatus();
}

TrainedRun Opened(const RunArguments& typed) {
  std::vector<std::string> overrides = typed.overrides;
  if (!typed.episodes.empty())
    overrides.push_back("eval.episodes=" + typed.episodes);
  TrainedRun run(typed.run_dir, overrides);
  if (!run.checkpoint().empty()) {
    std::cerr << "the run has not finished; using "
              << Printable(run.checkpoint().string()) << '\n';
  }
  return run;
}

absl::Status Eval(const RunArguments& typed) {
  const TrainedRun run = Opened(typed);
  const uint64_t seed =
      typed.seed.empty()
          ? run.job().seed
          : Args({{"--seed", typed.seed}}).Get("--seed", uint64_t{0});
  const int results = dup(STDOUT_FILENO);
  PrintToStderr();
  const Evaluation evaluation = EvaluateRun(run, seed);
  std::fflush(stdout);
  dup2(results, STDOUT_FILENO);
  close(results);
  std::cout
      << nlohmann::ordered_json{{"eval_return_mean", evaluation.return_mean},
                                {"eval_return_std", evaluation.return_std},
                                {"episodes",
                                 ReadEvaluation(run.config()).last.episodes},
                                {"episodes_cut", evaluation.episodes_cut},
                                {"seed", seed}}
      << '\n';
  return Flushed();
}

}  // namespace

int CheckEnvCommand(const RolloutArguments& arguments) {
  return Report(Catching([&] { return CheckEnv(arguments); }));
}

int TrainCommand(const std::string& config,
                 const std::vector<std::string>& overrides) {
  const absl::StatusOr<Args> args = LoadConfig(config, overrides);
  if (!args.ok()) return Report(args.status());
  PrintToStderr();
  return Report(Train(*args));
}

int ActorCommand(RemoteActorOptions options, const std::string& run_dir) {
  KeepFreedMemory();
  PrintToStderr();
  options.on_news = [](const std::string& news) { std::cerr << news << '\n'; };
  const absl::Status status =
      run_dir.empty() ? RunActor(options)
                      : KeepJoining({.options = options, .find_learner = [&] {
                                       return ListeningAddress(run_dir);
                                     }});
  if (status.ok()) std::cerr << "the job is over\n";
  return Report(status);
}

int EvalCommand(const RunArguments& arguments) {
  return Report(Catching([&] { return Eval(arguments); }));
}

int ExportCommand(const RunArguments& arguments) {
  return Report(Catching([&] {
    ExportRun(Opened(arguments), arguments.out);
    std::cerr << "exported the policy to " << Printable(arguments.out) << '\n';
    return absl::OkStatus();
  }));
}

int InspectCommand(const std::string& path, bool json) {
  return Report(Catching([&] { return Inspect(path, json); }));
}

int RolloutCommand(const RolloutArguments& arguments) {
  return Report(Catching([&] { return Roll(arguments); }));
}

}  // namespace tandem::internal
