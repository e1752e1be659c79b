#include "tandem/trainers/trained/use_run.h"

#include <ATen/Parallel.h>

#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "tandem/base/streams.h"
#include "tandem/distributed/actor/shard_env.h"
#include "tandem/distributed/learner/job_limits.h"
#include "tandem/envs/acting_weights.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/agents/group_unroll.h"
#include "tandem/envs/export_folder.h"
#include "tandem/envs/gym/gym_env.h"
#include "tandem/envs/python_options.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/weights.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/trainers/config/settings.h"

namespace tandem::internal {
namespace {

Args InForce(const Args& section) {
  Args copy;
  for (Args::Entry& entry : section.Resolved()) copy.Set(std::move(entry));
  return copy;
}

void CheckChangesRead(const TrainedRun& run) {
  for (const char* section : {"env", "eval"})
    run.config().Section(section).CheckAllRead();
}

Evaluation EvaluateTeam(const TrainedRun& run, std::unique_ptr<Env> games,
                        std::string against, const EvaluationOptions& options,
                        const Rng& rng) {
  const std::string& env_id = run.job().env_id;
  const Team team = run.TeamFor(env_id, games->specs());
  CheckChangesRead(run);
  if (against.empty())
    against = run.config().Get("self_play.pool", 0) > 0 ? "random" : "self";
  if (against == "self" || against == "random") {
    return team.Evaluate(std::move(games), {.random = against == "random"},
                         options, rng);
  }
  const Team rival = TrainedRun(against).TeamFor(env_id, games->specs());
  return team.Evaluate(std::move(games), {.rival = &rival}, options, rng);
}

// From those of one environment with a batch dim.
EnvSpecs Unbatched(EnvSpecs specs) {
  for (Composite* part : std::initializer_list<Composite*>{
           &specs.observation, &specs.action, &specs.reward, &specs.done}) {
    *part = Index(part->To(at::kCPU), {0});
  }
  return specs;
}

// All but the policy's own parts.
Export ExportOfJob(const Job& job, const Args& transforms) {
  Export exported;
  exported.env_id = job.env_id;
  exported.env_args = InForce(job.env_args);
  exported.env_python = InForce(job.env_python);
  exported.transforms = InForce(transforms);
  if (IsPythonEnv(job.env_id)) {
    // They belong to the machine that trained.
    exported.env_args.Erase("python");
    exported.env_args.Erase("worker_timeout_s");
  }
  return exported;
}

void ExportTeam(const TrainedRun& run, const Env& games,
                const std::filesystem::path& out) {
  const Team team = run.TeamFor(run.job().env_id, games.specs());
  CheckChangesRead(run);
  std::map<std::string, Export> groups;
  for (const Team::Member& member : team.members()) {
    Export& own = groups[member.group.name] =
        ExportOfJob(run.job(), run.job().env_transforms);
    own.group = member.group.name;
    for (const int agent : member.group.agents)
      own.agents.push_back(team.roster().agents[agent]);
    own.env_spaces = SpacesOf(games, own.agents.front());
    own.specs =
        Unbatched(SpecsOfGroup(team.roster(), member.group, games.specs()));
    own.model = InForce(member.model_args);
    own.weights = team.weights().GetNested({kGroups, member.group.name});
  }
  groups.size() == 1 ? groups.begin()->second.Write(out)
                     : Export::WriteEach(groups, out);
}

}  // namespace

Evaluation EvaluateRun(const TrainedRun& run, uint64_t seed,
                       const std::string& against) {
  // These decide the rounding.
  SetPrecision(ReadPrecision(run.config()));
  SetKernelsEnabled(run.config().Get("kernels", true));
  at::set_num_threads(
      run.config().Get("learners.threads", 1, {.min = 1, .max = kMaxThreads}));
  const EvaluationOptions options = ReadEvaluation(run.config()).last;
  auto [env, transforms] = MakeShardEnv(run.job());
  if (!AgentsIn(env->specs()).empty()) {
    return EvaluateTeam(run, std::move(env), against, options,
                        StreamOf(seed, Stream::kEvaluation));
  }
  if (!against.empty())
    throw ArgError("--against needs an environment with several agents");
  CheckChangesRead(run);
  const ModulePtr policy =
      run.PolicyFor(run.job().env_id, env->specs(), *transforms);
  return Evaluate(*FittedTo(policy, std::move(env)), policy, options,
                  StreamOf(seed, Stream::kEvaluation));
}

void ExportRun(const TrainedRun& run, const std::filesystem::path& out) {
  Job job = run.job();
  job.envs_per_shard = 1;
  job.env_workers = 0;
  // An export has the specs from before the transforms.
  const Args list = std::exchange(job.env_transforms, {});
  const TransformPtr transforms = MakeTransforms(list);
  std::unique_ptr<Env> env = MakeShardEnv(job).env;
  ReadEvaluation(run.config());
  if (!AgentsIn(env->specs()).empty()) {
    ExportTeam(run, *env, out);
    return;
  }
  const std::string spaces = SpacesOf(*env);
  const EnvSpecs specs = Unbatched(env->specs());
  if (CountTransforms(list) > 0) env = Transformed(std::move(env), transforms);
  CheckChangesRead(run);
  const ModulePtr policy = run.PolicyFor(job.env_id, env->specs(), *transforms);

  Export exported = ExportOfJob(job, list);
  exported.env_spaces = spaces;
  exported.specs = specs;
  exported.model = InForce(job.model_args);
  exported.weights = ActingWeights(Weights(*policy), *transforms);
  exported.Write(out);
}

}  // namespace tandem::internal
