#include "tandem/trainers/trained/export_run.h"

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "tandem/base/args_bytes.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/agents/group_unroll.h"
#include "tandem/envs/core/acting_weights.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/envs/export/export_check.h"
#include "tandem/envs/export/export_folder.h"
#include "tandem/envs/gym/gym_env.h"
#include "tandem/modules/weights.h"
#include "tandem/trainers/checkpoint/env_file.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/onnx/policy_graph.h"

namespace tandem::internal {
namespace {

// `job` has one environment.
EnvDescription EnvToExport(const TrainedRun& run, const Job& job) {
  const std::optional<EnvDescription> recorded =
      run.changes_env() ? std::nullopt : ReadEnvFile(run.folder());
  if (!recorded) return EnvDescription::Of(job).OnHost();
  // A run's config has all that its environment read.
  for (const Args& section : {job.env_args, job.env_python}) {
    for (const Args::Entry& entry : section.Given()) section.MarkRead(entry);
  }
  return *recorded;
}

// All but the policy's own parts.
Export ExportOfJob(const Job& job) {
  Export exported;
  exported.env_id = job.env_id;
  exported.env_args = InForce(job.env_args);
  exported.env_python = InForce(job.env_python);
  exported.transforms = InForce(job.env_transforms);
  if (IsPythonEnv(job.env_id)) {
    // They belong to the machine that trained.
    exported.env_args.Erase("python");
    exported.env_args.Erase("worker_timeout_s");
  }
  return exported;
}

void CompleteExport(Export& exported, TensorDictModule& policy,
                    bool with_onnx) {
  if (const std::optional<std::string> reason =
          WhyInputsDiffer(exported, policy.in_keys(), Driver::kWholeSteps))
    throw ArgError("cannot export the policy: " + *reason);
  if (with_onnx) exported.onnx = onnx::PolicyAsOnnx(exported, policy);
}

void ExportTeam(const TrainedRun& run, const EnvDescription& games,
                const std::filesystem::path& out, bool with_onnx) {
  const Team team = run.TeamFor(run.job().env_id, games.specs);
  std::map<std::string, Export> groups;
  for (const Team::Member& member : team.members()) {
    Export& own = groups[member.group.name] = ExportOfJob(run.job());
    own.group = member.group.name;
    for (const int agent : member.group.agents)
      own.agents.push_back(team.roster().agents[agent]);
    own.env_spaces = SpacesOfAgent(games.spaces, own.agents.front());
    own.specs =
        SpecsOfFirst(SpecsOfGroup(team.roster(), member.group, games.specs));
    own.model = InForce(member.model_args);
    own.weights = team.weights().GetNested({kGroups, member.group.name});
    CompleteExport(own, *member.model.policy, with_onnx);
  }
  groups.size() == 1 ? groups.begin()->second.Write(out)
                     : Export::WriteEach(groups, out);
}

}  // namespace

void ExportRun(const TrainedRun& run, const std::filesystem::path& out,
               bool with_onnx) {
  Job job = run.job();
  job.envs_per_shard = 1;
  job.env_workers = 0;
  const EnvDescription env = EnvToExport(run, job);
  const ShardEnv shard = MakeShardEnv(job, &env);
  ReadEvaluation(run.config());
  run.CheckChangesRead();
  if (!AgentsIn(env.specs).empty()) {
    ExportTeam(run, env, out, with_onnx);
    return;
  }
  const ModulePtr policy =
      run.PolicyFor(job.env_id, shard.env->specs(), *shard.transforms);
  Export exported = ExportOfJob(job);
  exported.env_spaces = env.spaces;
  exported.specs = SpecsOfFirst(env.specs);
  exported.model = InForce(job.model_args);
  exported.weights = ActingWeights(Weights(*policy), *shard.transforms);
  CompleteExport(exported, *policy, with_onnx);
  exported.Write(out);
}

}  // namespace tandem::internal
