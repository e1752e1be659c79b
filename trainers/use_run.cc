#include "tandem/trainers/use_run.h"

#include <ATen/Parallel.h>

#include <filesystem>
#include <initializer_list>
#include <utility>

#include "tandem/base/streams.h"
#include "tandem/distributed/job_limits.h"
#include "tandem/distributed/shard_runner.h"
#include "tandem/envs/acting_weights.h"
#include "tandem/envs/export_folder.h"
#include "tandem/envs/gym/gym_env.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/weights.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/trainers/settings.h"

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

}  // namespace

Evaluation EvaluateRun(const TrainedRun& run, uint64_t seed) {
  // Both decide the rounding.
  SetKernelsEnabled(run.config().Get("kernels", true));
  at::set_num_threads(
      run.config().Get("learners.threads", 1, {.min = 1, .max = kMaxThreads}));
  const EvaluationOptions options = ReadEvaluation(run.config()).last;
  auto [env, transforms] = MakeShardEnv(run.job());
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
  const auto [env, transforms] = MakeShardEnv(job);
  ReadEvaluation(run.config());
  CheckChangesRead(run);
  const ModulePtr policy = run.PolicyFor(job.env_id, env->specs(), *transforms);

  Export exported = {.env_id = job.env_id,
                     .env_args = InForce(job.env_args),
                     .transforms = InForce(job.env_transforms),
                     .model = InForce(job.model_args),
                     .weights = ActingWeights(Weights(*policy), *transforms)};
  if (job.env_id.starts_with(kGymPrefix)) {
    // They belong to the machine that trained.
    exported.env_args.Erase("python");
    exported.env_args.Erase("worker_timeout_s");
  }
  job.env_transforms = {};
  EnvSpecs& specs = exported.specs = MakeShardEnv(job).env->specs();
  for (Composite* part : std::initializer_list<Composite*>{
           &specs.observation, &specs.action, &specs.reward, &specs.done}) {
    *part = Index(part->To(at::kCPU), {0});
  }
  exported.Write(out);
}

}  // namespace tandem::internal
