#include "tandem/cli/commands.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tandem/base/process/heap.h"
#include "tandem/base/process/stop_signal.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/cli/env_check.h"
#include "tandem/cli/inspect.h"
#include "tandem/cli/run_config.h"
#include "tandem/distributed/actor/actor.h"
#include "tandem/distributed/learner/job_limits.h"
#include "tandem/distributed/remote_actor.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/doctor/catalogue.h"
#include "tandem/trainers/records/record.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/run/train.h"
#include "tandem/trainers/sweep/compare.h"
#include "tandem/trainers/trained/evaluate_run.h"
#include "tandem/trainers/trained/export_run.h"
#include "tandem/trainers/trained/record_rollout.h"
#include "tandem/trainers/trained/saved_weights.h"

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

// Takes --envs and --seed from `job` if they are not given.
RolloutRequest Parsed(const RolloutArguments& typed, double least_steps,
                      const Job& job) {
  Args numbers = {{"--steps", typed.steps}};
  if (!typed.envs.empty()) numbers.Set({"--envs", {typed.envs}});
  if (!typed.seed.empty()) numbers.Set({"--seed", {typed.seed}});
  return {.env_id = typed.env_id,
          .env_options = typed.env_args,
          .envs = numbers.Get("--envs", job.envs_per_shard,
                              {.min = 1, .max = kMaxEnvsPerShard}),
          .steps = numbers.Get("--steps", int64_t{1},
                               {.min = least_steps, .max = 1e15}),
          .seed = numbers.Get("--seed", job.seed),
          .out = typed.out,
          .run_dir = typed.policy,
          .deterministic = typed.deterministic};
}

absl::Status Roll(const RolloutArguments& typed) {
  const RolloutRequest request = Parsed(typed, 1, {.envs_per_shard = 1});
  TANDEM_RETURN_IF_ERROR(RecordRollout(request));
  std::cerr << "saved [" << request.envs << ", " << request.steps
            << "] frames in " << Printable(request.out) << '\n';
  return absl::OkStatus();
}

absl::Status CheckEnv(const RolloutArguments& typed) {
  EnvToCheck subject = ReadEnvToCheck(typed.env_id, typed.env_args);
  const RolloutRequest request = Parsed(typed, 2, subject.job);
  subject.job.seed = request.seed;
  subject.job.envs_per_shard = request.envs;
  std::cout << CheckAndDescribe(subject, request.steps);
  return Flushed();
}

TrainedRun Opened(const RunArguments& typed) {
  std::vector<std::string> overrides = typed.overrides;
  if (!typed.episodes.empty())
    overrides.push_back("eval.episodes=" + typed.episodes);
  if (typed.sample) overrides.emplace_back("eval.sample=true");
  const std::filesystem::path folder =
      typed.best ? BestPolicyOf(typed.run_dir)
                 : std::filesystem::path(typed.run_dir);
  if (typed.best && folder == typed.run_dir) {
    std::cerr << "the run has kept no other policy than its last; see "
                 "eval.every_frames\n";
  }
  TrainedRun run(folder, overrides);
  if (run.folder() != folder) {
    std::cerr << "the run has not finished; using "
              << Printable(run.folder().string()) << '\n';
  }
  return run;
}

absl::Status Eval(const RunArguments& typed) {
  const TrainedRun run = Opened(typed);
  EvaluationRequest request = {.against = typed.against};
  if (!typed.seed.empty())
    request.seed = Args({{"--seed", typed.seed}}).Get("--seed", uint64_t{0});
  const int results = dup(STDOUT_FILENO);
  PrintToStderr();
  const Record record =
      ScoreRun(run, request, typed.video, ScreenOf(STDERR_FILENO));
  std::fflush(stdout);
  dup2(results, STDOUT_FILENO);
  close(results);
  std::cout << RecordAsJson(record, -1);
  return Flushed();
}

absl::Status SweepAndCount(const SweepOptions& options) {
  CatchStopSignals();
  TANDEM_ASSIGN_OR_RETURN(const SweepResult result, RunSweep(options));
  if (result.failed == 0) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat(
      result.failed, " of ", result.runs,
      " runs have failed; each has a log in ", options.out.string()));
}

}  // namespace

int CheckEnvCommand(const RolloutArguments& arguments) {
  return Report(Catching([&] { return CheckEnv(arguments); }));
}

int TrainCommand(const std::string& config,
                 const std::vector<std::string>& overrides) {
  return Report(Catching([&] {
    const Args args = LoadRunConfig(config, overrides);
    PrintToStderr();
    return Train(args);
  }));
}

int ActorCommand(RemoteActorOptions options, const std::string& run_dir) {
  KeepFreedMemory();
  ExitOnStopSignals();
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
    ExportRun(Opened(arguments), arguments.out, arguments.onnx);
    std::cerr << "exported the policy to " << Printable(arguments.out) << '\n';
  }));
}

int InspectCommand(const std::string& path, bool json) {
  return Report(Catching([&] { return Inspect(path, json); }));
}

int RolloutCommand(const RolloutArguments& arguments) {
  return Report(Catching([&] { return Roll(arguments); }));
}

int SweepCommand(const std::string& config,
                 const std::vector<std::string>& overrides,
                 SweepOptions options) {
  options.screen = ScreenOf(STDERR_FILENO);
  options.config_with = [&](std::span<const std::string> own) {
    std::vector<std::string> all = overrides;
    all.insert(all.end(), own.begin(), own.end());
    return LoadRunConfig(config, all);
  };
  return Report(Catching([&] { return SweepAndCount(options); }));
}

int CompareCommand(const std::vector<std::string>& runs,
                   const std::string& page) {
  return Report(Catching([&] {
    CompareRuns(std::vector<std::filesystem::path>(runs.begin(), runs.end()),
                page);
    std::cerr << "wrote " << Printable(page) << '\n';
  }));
}

int ListCommand(const std::string& only, bool json) {
  return Report(Catching([&] {
    const Catalogue all = Catalogue::OfThisProgram();
    std::cout << (json ? all.AsJson(only) : all.AsText(only));
    return Flushed();
  }));
}

int DoctorCommand(const DoctorOptions& options) {
  bool fit = false;
  const int status = Report(Catching([&] {
    fit = RunDoctor(options, std::cout);
    return Flushed();
  }));
  return status == 0 && !fit ? kExitFailure : status;
}

}  // namespace tandem::internal
