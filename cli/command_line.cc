#include "tandem/cli/command_line.h"

#include <csignal>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/init.h"
#include "tandem/base/process/openmp.h"
#include "tandem/base/text.h"
#include "tandem/cli/commands.h"
#include "tandem/cli/version.h"
#include "tandem/distributed/actor/local_actors.h"

namespace tandem::internal {
namespace {

// `bazel run` starts a program in its runfiles, but relative paths mean the
// caller's folder. The variables are inherited, so they count only while this
// process is still in such a place.
void EnterCallersFolder() {
  std::error_code error;
  if (!absl::StrContains(std::filesystem::current_path(error).string(),
                         ".runfiles/")) {
    return;
  }
  // From bazelw, outside a workspace.
  const char* folder = std::getenv("TANDEM_CALLER_FOLDER");
  if (folder == nullptr) folder = std::getenv("BUILD_WORKING_DIRECTORY");
  if (folder != nullptr) std::filesystem::current_path(folder);
}

// Each subcommand, with what runs it once the arguments are parsed.
using Commands = std::map<const CLI::App*, std::function<int()>>;

CLI::Validator NotEmpty() {
  return {
      [](const std::string& text) { return text.empty() ? "it is empty" : ""; },
      ""};
}

void AddTrain(CLI::App& app, Commands& commands) {
  const auto config = std::make_shared<std::string>();
  const auto overrides = std::make_shared<std::vector<std::string>>();
  CLI::App* train = app.add_subcommand(
      "train", "Train on this machine, or as one rank under torchrun or srun.");
  train->add_option("config", *config, "A YAML file.")
      ->required()
      ->type_name("FILE");
  train->add_option("overrides", *overrides, "Values that replace the file's.")
      ->type_name("KEY=VALUE");
  train->footer(
      "Example: tandem train configs/cartpole_ppo.yaml seed=1 actors.count=3");
  commands[train] = [=] { return TrainCommand(*config, *overrides); };
}

void AddActor(CLI::App& app, Commands& commands) {
  const auto options = std::make_shared<RemoteActorOptions>();
  const auto run_dir = std::make_shared<std::string>();

  CLI::App* actor = app.add_subcommand(
      "actor", "Collect for a learner, which sends the job.");
  CLI::Option_group* learner = actor->add_option_group("Learner");
  learner->add_option("--connect", options->learner, "Where it listens.")
      ->type_name("HOST:PORT")
      ->check(NotEmpty());
  learner->add_option("--run-dir", *run_dir, "Its run folder.")
      ->type_name("DIR")
      ->check(NotEmpty());
  learner->require_option(1);
  actor
      ->add_option("--token-file", options->token_file,
                   "The same secret as the job's actors.token_file.")
      ->type_name("FILE")
      ->check(NotEmpty());
  actor->add_flag(
      "--insecure", options->insecure,
      "Without a token, trust a learner of another user or machine.");
  actor->add_option("--device", options->device, "Where the policy runs.")
      ->type_name("D")
      ->capture_default_str();
  actor
      ->add_option("--count", options->count,
                   "Keep this many processes collecting behind one connection.")
      ->type_name("N")
      ->check(CLI::Range(1, kMaxLocalActors).description(""));
  actor
      ->add_option(
          "--wait", options->wait_s,
          "How long to keep trying to reach it, at first and after losing it.")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 1e7).description(""));
  actor->footer("Example: tandem actor --connect 127.0.0.1:5000");
  commands[actor] = [=] { return ActorCommand(*options, *run_dir); };
}

void AddRunOptions(CLI::App& command, RunArguments& typed) {
  command
      .add_option("run", typed.run_dir,
                  "Or one of its checkpoints. If it has not finished, the "
                  "newest is used.")
      ->required()
      ->type_name("RUN_DIR")
      ->check(NotEmpty());
  command
      .add_option("overrides", typed.overrides,
                  "Values that replace the run's, under env or eval.")
      ->type_name("KEY=VALUE");
  command.add_flag(
      "--best", typed.best,
      "Take the policy with the best evaluation, and not the last.");
}

void AddEval(CLI::App& app, Commands& commands) {
  const auto typed = std::make_shared<RunArguments>();
  CLI::App* eval = app.add_subcommand("eval", "Score a run's policy, as JSON.");
  AddRunOptions(*eval, *typed);
  eval->add_option("--episodes", typed->episodes,
                   "By default the run's eval.episodes.")
      ->type_name("N")
      ->check(NotEmpty());
  eval->add_option("--seed", typed->seed, "By default the run's.")
      ->type_name("S")
      ->check(NotEmpty());
  eval->add_option("--against", typed->against,
                   "With several agents, who takes the other sides. By default "
                   "random after self-play, and otherwise self.")
      ->type_name("self|random|RUN_DIR")
      ->check(NotEmpty());
  eval->add_flag(
      "--sample", typed->sample,
      "Draw actions as in training, in place of deterministic ones.");
  eval->add_option("--video", typed->video,
                   "Also record one episode, as .mp4, .webm or .gif.")
      ->type_name("FILE")
      ->check(NotEmpty());
  eval->footer("Example: tandem eval runs/demo --episodes 1000 --seed 7");
  commands[eval] = [=] { return EvalCommand(*typed); };
}

void AddExport(CLI::App& app, Commands& commands) {
  const auto typed = std::make_shared<RunArguments>();
  CLI::App* command = app.add_subcommand(
      "export", "Write a run's policy for use from C++, Python or ONNX.");
  AddRunOptions(*command, *typed);
  command->add_option("--out", typed->out, "An older export there is replaced.")
      ->required()
      ->type_name("DIR")
      ->check(NotEmpty());
  command->add_flag("--onnx", typed->onnx, "Also write DIR/policy.onnx.");
  command->footer("Example: tandem export runs/demo --out policy");
  commands[command] = [=] { return ExportCommand(*typed); };
}

void AddPlayOptions(CLI::App& command, RolloutArguments& typed,
                    const std::string& envs_by_default) {
  command.add_option("args", typed.env_args, "The environment's options.")
      ->type_name("KEY=VALUE");
  command
      .add_option("--envs", typed.envs,
                  "How many run side by side; by default " + envs_by_default)
      ->type_name("N")
      ->check(NotEmpty());
  command.add_option("--steps", typed.steps, "Of each.")
      ->type_name("T")
      ->capture_default_str();
  command.add_option("--seed", typed.seed)->type_name("S")->check(NotEmpty());
}

void AddCheckEnv(CLI::App& app, Commands& commands) {
  const auto typed = std::make_shared<RolloutArguments>();
  typed->steps = "300";
  CLI::App* check = app.add_subcommand(
      "check-env", "Look for faults in an environment, with random actions.");
  check
      ->add_option("env", typed->env_id,
                   "Such as CartPole-v1; or a config, to check its environment "
                   "with its transforms. Options are then overrides.")
      ->required()
      ->type_name("ENV_ID|FILE");
  AddPlayOptions(*check, *typed, "4, or the config's env.envs_per_shard.");
  check->footer("Example: tandem check-env Pendulum-v1 g=9.81");
  commands[check] = [=] { return CheckEnvCommand(*typed); };
}

void AddRollout(CLI::App& app, Commands& commands) {
  const auto typed = std::make_shared<RolloutArguments>();
  CLI::App* rollout = app.add_subcommand(
      "rollout", "Save steps of an environment as a TensorDict.");
  rollout->add_option("env", typed->env_id, "Such as CartPole-v1.")
      ->required()
      ->type_name("ENV_ID");
  AddPlayOptions(*rollout, *typed, "1.");
  rollout->add_option("--out", typed->out, "An older save there is replaced.")
      ->required()
      ->type_name("DIR")
      ->check(NotEmpty());
  CLI::Option* policy =
      rollout
          ->add_option("--policy", typed->policy,
                       "A run. Without one, actions are random.")
          ->type_name("RUN_DIR")
          ->check(NotEmpty());
  rollout
      ->add_flag("--deterministic", typed->deterministic,
                 "Take the policy's most likely actions.")
      ->needs(policy);
  rollout->footer(
      "Example: tandem rollout CartPole-v1 --envs 8 --steps 500 --out data");
  commands[rollout] = [=] { return RolloutCommand(*typed); };
}

void AddInspect(CLI::App& app, Commands& commands) {
  const auto path = std::make_shared<std::string>();
  const auto json = std::make_shared<bool>();
  CLI::App* inspect =
      app.add_subcommand("inspect", "List what a saved TensorDict holds.");
  inspect->add_option("path", *path, "Its folder or consolidated file.")
      ->required()
      ->type_name("PATH")
      ->check(NotEmpty());
  inspect->add_flag("--json", *json, "Print one JSON object.");
  inspect->footer("Example: tandem inspect runs/demo/weights --json");
  commands[inspect] = [=] { return InspectCommand(*path, *json); };
}

void AddSweep(CLI::App& app, Commands& commands) {
  const auto config = std::make_shared<std::string>();
  const auto overrides = std::make_shared<std::vector<std::string>>();
  const auto options = std::make_shared<SweepOptions>();
  CLI::App* sweep = app.add_subcommand(
      "sweep", "Train a grid or a random search of runs, and rank them.");
  sweep->add_option("config", *config, "A YAML file.")
      ->required()
      ->type_name("FILE");
  sweep->add_option("overrides", *overrides, "Values for all runs.")
      ->type_name("KEY=VALUE");
  // One at a time, since CLI11 would take the overrides after it too.
  sweep
      ->add_option_function<std::string>(
          "--vary",
          [options](const std::string& typed) {
            options->varied.push_back(typed);
          },
          "A key's values, such as 1,2,3 or 1..5; with --samples also "
          "uniform(LOW,HIGH) or log(LOW,HIGH). Repeat it for more keys.")
      ->required()
      ->trigger_on_parse()
      ->type_name("KEY=A,B,C");
  sweep
      ->add_option(
          "--samples", options->samples,
          "Draw so many settings, each for every seed, in place of the grid.")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  sweep
      ->add_option("--jobs", options->jobs,
                   "Runs at a time; by default as many as there is room for.")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
  sweep->add_option("--out", options->out, "A sweep that is there goes on.")
      ->required()
      ->type_name("DIR")
      ->check(NotEmpty());
  sweep->footer(
      "Example: tandem sweep configs/cartpole_ppo.yaml --vary "
      "optimizer.lr=0.0003,0.001 --vary seed=1..5 --out runs/lr");
  commands[sweep] = [=] { return SweepCommand(*config, *overrides, *options); };
}

void AddCompare(CLI::App& app, Commands& commands) {
  const auto runs = std::make_shared<std::vector<std::string>>();
  const auto page = std::make_shared<std::string>();
  CLI::App* compare = app.add_subcommand(
      "compare", "Write a page that ranks runs and overlays their curves.");
  compare->add_option("runs", *runs, "Runs, or whole sweeps.")
      ->required()
      ->type_name("RUN_DIR");
  compare->add_option("--out", *page)->required()->type_name("FILE.html");
  compare->footer("Example: tandem compare runs/a runs/b --out both.html");
  commands[compare] = [=] { return CompareCommand(*runs, *page); };
}

void AddList(CLI::App& app, Commands& commands) {
  const auto only = std::make_shared<std::string>();
  const auto json = std::make_shared<bool>();
  CLI::App* list =
      app.add_subcommand("list",
                         "Show the environments, transforms, models, "
                         "algorithms and config keys that this program has.");
  list->add_option("part", *only, "Only one of those.")
      ->type_name("environments|transforms|models|algorithms|keys");
  list->add_flag("--json", *json, "Print one JSON object.");
  list->footer("Example: tandem list transforms");
  commands[list] = [=] { return ListCommand(*only, *json); };
}

void AddDoctor(CLI::App& app, Commands& commands) {
  const auto options = std::make_shared<DoctorOptions>();
  CLI::App* doctor = app.add_subcommand(
      "doctor", "Check that this machine, or a launched job, is fit to train.");
  doctor
      ->add_option("--device", options->device,
                   "By default cuda if there is a GPU, and otherwise cpu.")
      ->type_name("D")
      ->check(NotEmpty());
  doctor
      ->add_option("--interface", options->interface,
                   "The network between the ranks, as learners.interface.")
      ->type_name("NAME");
  doctor->add_flag("--json", options->json, "Print one JSON object.");
  doctor->footer("Example: tandem doctor --json");
  commands[doctor] = [=] { return DoctorCommand(*options); };
}

// For `train --seed 3`.
std::string OverrideHint(const CLI::App& app) {
  const CLI::App* train = app.get_subcommand("train");
  for (const std::string& word : train->remaining()) {
    if (!word.starts_with("--") || word.size() == 2) continue;
    std::string key = word.substr(2);
    if (!absl::StrContains(key, '=')) key += "=VALUE";
    return absl::StrCat("; a key of the config is given as ", Printable(key));
  }
  return "";
}

int Main(int argc, char** argv) {
  CLI::App app(
      "Distributed reinforcement learning whose result does not depend on its "
      "actors.",
      "tandem");
  app.require_subcommand(0, 1);
  app.set_version_flag(
      "--version", VersionText,
      "Print the version, the commit, libtorch's and the instruction set.");
  app.footer(
      "Example: tandem train configs/cartpole_ppo.yaml\nEach subcommand has a "
      "--help of its own.");
  Commands commands;
  for (const auto add :
       {AddTrain, AddActor, AddEval, AddExport, AddSweep, AddCompare,
        AddRollout, AddInspect, AddCheckEnv, AddList, AddDoctor}) {
    add(app, commands);
  }

  if (argc > 1 && argv[1][0] != '-' &&
      app.get_subcommand_no_throw(argv[1]) == nullptr) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({}))
      names.push_back(command->get_name());
    std::cerr << "tandem: unknown command " << Quoted(argv[1])
              << Alternatives(argv[1], names) << '\n';
    return kExitUsage;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::cerr << "tandem: " << Printable(error.what()) << OverrideHint(app)
              << "\nRun with --help for more information.\n";
    return kExitUsage;
  }

  EnterCallersFolder();
  StartOpenMp();
  std::signal(SIGPIPE, SIG_IGN);  // A run outlives a reader of its progress.
  for (const auto& [command, run] : commands) {
    if (command->parsed()) return run();
  }
  std::cerr << app.help();
  return kExitUsage;
}

}  // namespace

int RunCommandLine(int argc, char** argv) {
  Init(argc, argv);
  try {
    return Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "tandem: " << error.what() << '\n';
    return kExitFailure;
  }
}

}  // namespace tandem::internal
