#include "tandem/trainers/record_rollout.h"

#include <ATen/Parallel.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/memory.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/shard_runner.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/modules/model.h"
#include "tandem/tensordict/codec.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/config_file.h"
#include "tandem/trainers/run_folder.h"

namespace tandem::internal {
namespace {

Args EnvArgs(const RolloutRequest& request, const Args& run_config) {
  Args args;
  if (run_config.Get("env.id", "") == request.env_id) {
    for (Args::Entry& entry : run_config.Section("env.args").Given())
      args.Set(std::move(entry));
  }
  for (Args::Entry& entry : request.env_args.Given())
    args.Set(std::move(entry));
  return args;
}

absl::StatusOr<ModulePtr> TrainedPolicy(const RolloutRequest& request,
                                        const Args& config,
                                        const EnvSpecs& specs,
                                        const Transform& transforms) {
  const absl::StatusOr<TensorDict> weights =
      Load(WeightsOfRun(request.run_dir));
  if (absl::IsNotFound(weights.status())) {
    return absl::InvalidArgumentError(
        absl::StrCat("the run in ", Quoted(request.run_dir),
                     " has no weights, since it has not finished training"));
  }
  TANDEM_RETURN_IF_ERROR(weights.status());
  const Model model = MakeModel(config.Get("model.id", "mlp"), specs,
                                config.Section("model.args"), Rng(0));
  try {
    LoadActingWeights(*model.policy, transforms, weights->GetNested("policy"));
  } catch (...) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the policy in ", Quoted(request.run_dir), " cannot act in ",
        Quoted(request.env_id), ": ", StatusOfCurrentException().message()));
  }
  return model.policy;
}

void CheckFitsMemory(Env& env, const ModulePtr& policy, int64_t steps) {
  const int64_t step_bytes =
      DataBytes(Collector(env, policy, {.steps = 1}).Layout());
  if (step_bytes <= PhysicalMemory() / (steps + 1)) return;
  throw ArgError(absl::StrCat(steps, " steps of ", step_bytes,
                              " bytes each do not fit this machine's ",
                              PhysicalMemory() >> 20, " MiB of memory"));
}

}  // namespace

absl::Status RecordRollout(const RolloutRequest& request) {
  return Catching([&]() -> absl::Status {
    at::set_num_threads(1);  // Rounding must not depend on the machine's cores.
    Args config;
    if (!request.run_dir.empty()) {
      TANDEM_ASSIGN_OR_RETURN(config,
                              LoadConfig(ConfigOfRun(request.run_dir), {}));
    }
    auto [env, transforms] =
        MakeShardEnv({.seed = request.seed,
                      .env_id = request.env_id,
                      .env_args = EnvArgs(request, config),
                      .env_transforms = config.Section("env.transforms"),
                      .envs_per_shard = request.envs});
    ModulePtr policy;
    if (!request.run_dir.empty()) {
      TANDEM_ASSIGN_OR_RETURN(
          policy, TrainedPolicy(request, config, env->specs(), *transforms));
      policy->SetTraining(!request.deterministic);
      env = Primed(std::move(env), policy);
    }
    CheckFitsMemory(*env, policy, request.steps);
    Collector collector(
        *env, policy,
        {.steps = request.steps,
         .actions = request.deterministic ? ActionMode::kDeterministic
                                          : ActionMode::kSample});
    return Save(WithNames(collector.Collect(Rng(request.seed)), {"", "time"}),
                request.out);
  });
}

}  // namespace tandem::internal
