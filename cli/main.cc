// The `tandem` program. Link //cli:main into a binary of your own, and it knows
// your environments and models too.

#include <csignal>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>
#include <string>
#include <system_error>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/match.h"
#include "tandem/base/init.h"
#include "tandem/base/text.h"
#include "tandem/cli/commands.h"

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

int Main(int argc, char** argv) {
  CLI::App app(
      "Distributed reinforcement learning whose result does not depend on its "
      "actors.",
      "tandem");
  app.require_subcommand(0, 1);

  std::string config;
  std::vector<std::string> overrides;
  CLI::App* train = app.add_subcommand(
      "train", "Train with a learner and actors on this machine.");
  train->add_option("config", config, "A YAML file.")
      ->required()
      ->type_name("FILE");
  train->add_option("overrides", overrides, "Values that replace the file's.")
      ->type_name("KEY=VALUE");
  train->footer(
      "Example: tandem train configs/cartpole_ppo.yaml seed=1 actors.count=3");

  std::string connect;
  std::string run_dir;
  double wait_s = 10;
  const CLI::Validator not_empty(
      [](const std::string& text) { return text.empty() ? "it is empty" : ""; },
      "");
  CLI::App* actor = app.add_subcommand(
      "actor", "Collect for a learner, which sends the job.");
  CLI::Option_group* learner = actor->add_option_group("Learner");
  learner->add_option("--connect", connect, "Where it listens.")
      ->type_name("HOST:PORT")
      ->check(not_empty);
  learner->add_option("--run-dir", run_dir, "Its run folder.")
      ->type_name("DIR")
      ->check(not_empty);
  learner->require_option(1);
  actor
      ->add_option("--wait", wait_s,
                   "How long to wait for the learner to listen.")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 1e7).description(""));
  actor->footer("Example: tandem actor --connect 127.0.0.1:5000");

  if (argc > 1 && argv[1][0] != '-' &&
      app.get_subcommand_no_throw(argv[1]) == nullptr) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({}))
      names.push_back(command->get_name());
    std::cerr << "tandem: unknown command " << Quoted(argv[1])
              << DidYouMean(argv[1], names) << '\n';
    return kExitUsage;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::cerr << "tandem: " << Printable(error.what())
              << "\nRun with --help for more information.\n";
    return kExitUsage;
  }

  EnterCallersFolder();
  std::signal(SIGPIPE, SIG_IGN);  // A run outlives a reader of its progress.
  if (train->parsed()) return TrainCommand(config, overrides);
  if (actor->parsed()) return ActorCommand(connect, run_dir, wait_s);
  std::cerr << app.help();
  return kExitUsage;
}

}  // namespace
}  // namespace tandem::internal

int main(int argc, char** argv) {
  tandem::Init(argc, argv);
  try {
    return tandem::internal::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "tandem: " << error.what() << '\n';
    return tandem::internal::kExitFailure;
  }
}
