#include "tandem/cli/env_check.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tandem/base/interpreter.h"
#include "tandem/base/text.h"
#include "tandem/cli/run_config.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/distributed/setup/team.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/check_env.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/envs/registry.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config/env_job.h"
#include "tandem/trainers/config/settings.h"

namespace tandem::internal {
namespace {

constexpr int64_t kEnvsWithoutConfig = 4;

bool NamesConfig(const std::string& name) {
  if (IsPythonEnv(name) || IsPythonCode(name) ||
      std::ranges::count(EnvIds(), name) > 0)
    return false;
  std::error_code ignored;
  return name.ends_with(".yaml") || name.ends_with(".yml") ||
         std::filesystem::exists(name, ignored);
}

std::string InputsOf(const Model& model, const EnvSpecs& specs) {
  std::vector<std::string> read;
  for (const Key& key : model.policy->in_keys()) {
    if (specs.observation.Has(key) && !IsMask(key, specs))
      read.push_back(Printable(key.ToString()));
  }
  return absl::StrJoin(read, ", ");
}

// The games themselves are checked without the transforms, which are each
// group's. So this plays some steps with them.
std::string DescribeGroups(const Job& job, int64_t steps) {
  std::unique_ptr<Env> games = MakeShardEnv(job).env;
  const Team team(job, games->specs(), at::kCPU);
  const std::unique_ptr<Match> match = team.NewMatch(std::move(games), 1);
  Collector collector(*match, nullptr, {.steps = 1});
  for (int64_t t = 0; t < steps; ++t) {
    collector.Collect(Rng(job.seed).Fork(t));
    match->FinishUnroll();
  }
  std::string text;
  for (const Team::Member& member : team.members()) {
    std::vector<std::string> names;
    names.reserve(member.group.agents.size());
    for (const int agent : member.group.agents)
      names.push_back(team.roster().agents[agent]);
    absl::StrAppend(&text, "The group ", member.group.name, " has ",
                    Printable(absl::StrJoin(names, ", ")),
                    ", and its policy reads ",
                    InputsOf(member.model, member.specs), ".\n");
  }
  return text;
}

std::string DescribeInputs(const Job& job, const EnvSpecs& specs,
                           int64_t steps) {
  if (!AgentsIn(specs).empty()) return DescribeGroups(job, steps);
  return absl::StrCat("The policy reads ",
                      InputsOf(MakeJobModel(job, specs, at::kCPU), specs),
                      ".\n");
}

}  // namespace

EnvToCheck ReadEnvToCheck(const std::string& name,
                          std::span<const std::string> words) {
  if (!NamesConfig(name)) {
    Job job = JobOfEnv(name, words);
    job.envs_per_shard = kEnvsWithoutConfig;
    return {job};
  }
  const Args config = LoadRunConfig(name, words);
  return {ReadJob(config, FindAlgorithm(ReadAlgorithm(config)).model), config};
}

std::string CheckAndDescribe(const EnvToCheck& subject, int64_t steps) {
  Job job = subject.job;
  job.env_workers = std::min(job.env_workers, job.envs_per_shard);
  EnvSpecs specs;
  bool is_first = true;
  std::string inputs;
  const auto make = [&] {
    std::unique_ptr<Env> env = MakeShardEnv(job).env;
    if (std::exchange(is_first, false) && subject.config) {
      subject.config->Section("env").CheckAllRead();
      inputs = DescribeInputs(job, env->specs(), steps);
    }
    specs = env->specs();
    return env;
  };
  const CheckEnvReport report = CheckEnvSpecs(
      make, {.steps = steps,
             .seed = job.seed,
             .independent_rows = !job.env_id.starts_with(kVectorPrefix)});

  std::string text =
      absl::StrCat(Printable(job.env_id), " passed ", steps, " steps of ",
                   job.envs_per_shard, " environments, in which ",
                   report.episodes_ended, " episodes ended\n");
  if (report.episodes_ended == 0)
    text += "To check the end of an episode too, raise --steps.\n";
  if (const std::vector<std::string> agents = AgentsIn(specs);
      !agents.empty()) {
    absl::StrAppend(&text, "Its agents are ",
                    Printable(absl::StrJoin(agents, ", ")), ".\n");
  }
  for (const auto& [action, mask] : specs.action_masks) {
    absl::StrAppend(&text, "It masks ", Printable(action.ToString()), " with ",
                    Printable(mask.ToString()), ".\n");
  }
  text += inputs;
  text += report.has_snapshots ? "It has snapshots, so its episodes go on"
                               : "It has no snapshots, so its episodes restart";
  text += " when their actor is lost.\n";
  if (!report.snapshot_failure.empty())
    absl::StrAppend(&text, "Cause: ", Printable(report.snapshot_failure), "\n");
  return text;
}

}  // namespace tandem::internal
