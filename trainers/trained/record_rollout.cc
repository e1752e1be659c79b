#include "tandem/trainers/trained/record_rollout.h"

#include <ATen/Parallel.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/memory.h"
#include "tandem/base/status.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/config/env_job.h"
#include "tandem/trainers/trained/trained_run.h"

namespace tandem::internal {
namespace {

void CheckFitsMemory(Env& env, const ModulePtr& policy, int64_t steps) {
  const int64_t step_bytes =
      DataBytes(Collector(env, policy, {.steps = 1}).Layout());
  if (step_bytes <= PhysicalMemory() / (steps + 1)) return;
  throw ArgError(absl::StrCat(steps, " steps of ", step_bytes,
                              " bytes each do not fit this machine's ",
                              PhysicalMemory() >> 20, " MiB of memory"));
}

// Laid out as with random moves.
TensorDict PlayGames(const TrainedRun& run, std::unique_ptr<Env> games,
                     const RolloutRequest& request, ActionMode actions) {
  const Team team = run.TeamFor(request.env_id, games->specs());
  for (const Team::Member& member : team.members())
    member.model.policy->SetTraining(!request.deterministic);
  const TensorDict steps = StepBuffers(games->specs(), request.steps);
  const std::unique_ptr<Match> match =
      team.NewMatch(std::move(games), 0,
                    [&steps, t = int64_t{0}](const TensorDict& step) mutable {
                      StepOf(steps, t++).UpdateInPlace(step);
                    });
  Collector(*match, nullptr, {.steps = request.steps, .actions = actions})
      .Collect(Rng(request.seed));
  return Transpose(steps, 0, 1);
}

}  // namespace

absl::Status RecordRollout(const RolloutRequest& request) {
  return Catching([&]() -> absl::Status {
    at::set_num_threads(1);  // Rounding must not depend on the machine's cores.
    const auto run = request.run_dir.empty()
                         ? nullptr
                         : std::make_unique<TrainedRun>(request.run_dir);
    Job job = JobOfEnv(request.env_id, request.env_options,
                       run == nullptr ? nullptr : &run->config());
    job.seed = request.seed;
    job.envs_per_shard = request.envs;
    auto [env, transforms] = MakeShardEnv(job);
    ModulePtr policy;
    const ActionMode actions = request.deterministic
                                   ? ActionMode::kDeterministic
                                   : ActionMode::kSample;
    if (run != nullptr && !AgentsIn(env->specs()).empty()) {
      CheckFitsMemory(*env, nullptr, request.steps);
      return Save(WithNames(PlayGames(*run, std::move(env), request, actions),
                            {"", "time"}),
                  request.out);
    }
    if (run != nullptr) {
      policy = run->PolicyFor(request.env_id, env->specs(), *transforms);
      policy->SetTraining(!request.deterministic);
      env = Primed(std::move(env), policy);
    }
    CheckFitsMemory(*env, policy, request.steps);
    Collector collector(*env, policy,
                        {.steps = request.steps, .actions = actions});
    return Save(WithNames(collector.Collect(Rng(request.seed)), {"", "time"}),
                request.out);
  });
}

}  // namespace tandem::internal
