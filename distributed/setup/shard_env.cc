#include "tandem/distributed/setup/shard_env.h"

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "tandem/accelerator/generators.h"
#include "tandem/base/args_bytes.h"
#include "tandem/base/bytes.h"
#include "tandem/base/status.h"
#include "tandem/base/streams.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/core/env_specs_json.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/gym/gym_env.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

class DescribedEnv final : public Env {
 public:
  explicit DescribedEnv(const EnvSpecs& specs) : Env(specs) {}

 private:
  static constexpr const char* kElsewhere =
      "only the actors run this environment";

  void DoReset(const at::Tensor& /*mask*/, TensorDict& /*observation*/,
               const Context& /*context*/) override {
    TORCH_CHECK(false, kElsewhere);
  }
  void DoStep(const TensorDict& /*input*/, TensorDict& /*next*/,
              const Context& /*context*/) override {
    TORCH_CHECK(false, kElsewhere);
  }
};

EnvSpecs SpecsOnHost(EnvSpecs specs) {
  for (Composite* part : std::initializer_list<Composite*>{
           &specs.observation, &specs.action, &specs.reward, &specs.done}) {
    *part = part->To(at::kCPU);
  }
  for (auto& [action, spec] : specs.provenance.clipped)
    spec = spec.To(at::kCPU);
  return specs;
}

// Inside a ScopedSeed.
std::unique_ptr<Env> MakeSimulator(const Job& job) {
  const EnvOptions options = {.batch = job.envs_per_shard,
                              .args = job.env_args,
                              .device = job.env_device,
                              .python = job.env_python};
  SeedDevice(options.device, StreamOf(job.seed, Stream::kEnvConstruction));
  const WorkerTimeouts timeouts = {job.env_worker_timeout_s,
                                   job.env_worker_timeout_s};
  std::unique_ptr<Env> env =
      job.env_workers == 0 ? MakeEnv(job.env_id, options)
                           : ParallelEnv(job.env_workers, job.env_id, options,
                                         job.env_worker_kind, timeouts);
  if (!job.env_reserved_names) ClaimObservations(*env);
  return env;
}

}  // namespace

EnvDescription EnvDescription::Of(const Job& job) {
  const ScopedSeed seed(StreamOf(job.seed, Stream::kEnvConstruction));
  const std::unique_ptr<Env> env = MakeSimulator(job);
  return {env->specs(), SpacesOf(*env)};
}

std::string EnvDescription::ToBytes(const Job& job) const {
  ByteWriter out;
  out.WriteString(SpecsToJson(SpecsOnHost(specs)).dump());
  out.WriteString(spaces);
  for (const Args& options : {job.env_args, job.env_python})
    WriteEntries(out, options.Resolved());
  return std::string(out.written());
}

EnvDescription EnvDescription::FromBytes(std::string_view bytes,
                                         const Job& job) {
  ByteReader in(bytes);
  EnvDescription description = {
      SpecsFromJson(nlohmann::json::parse(in.ReadString()))};
  description.spaces = in.ReadString();
  for (const Args& options : {job.env_args, job.env_python}) {
    for (const Args::Entry& entry : ReadArgs(in).Given())
      options.MarkRead(entry);
  }
  return description;
}

EnvDescription EnvDescription::OnHost() const {
  return {SpecsOnHost(specs), spaces};
}

ShardEnv MakeShardEnv(const Job& job, const EnvDescription* description) {
  const ScopedSeed seed(StreamOf(job.seed, Stream::kEnvConstruction));
  ShardEnv made = {.transforms = MakeTransforms(job.env_transforms)};
  made.env = description == nullptr
                 ? MakeSimulator(job)
                 : std::make_unique<DescribedEnv>(description->specs);
  if (!AgentsIn(made.env->specs()).empty()) {
    made.transforms = Compose({});
  } else if (CountTransforms(job.env_transforms) > 0) {
    made.env = Transformed(std::move(made.env), made.transforms);
  }
  return made;
}

Job WithEnvArgs(Job job, std::span<const Args::Entry> changes) {
  if (!changes.empty()) job.env_args = WithChanges(job.env_args, changes);
  return job;
}

ShardEnv MakeEvaluationEnv(const Job& job, const EvaluationOptions& options) {
  const Job whole = WithEnvArgs(job, options.env_args);
  if (options.episodes < job.envs_per_shard) {
    Job fewer = whole;
    fewer.envs_per_shard = options.episodes;
    fewer.env_workers = std::min(job.env_workers, options.episodes);
    absl::StatusOr<ShardEnv> made =
        Catching([&] { return absl::StatusOr<ShardEnv>(MakeShardEnv(fewer)); });
    if (made.ok()) return *std::move(made);
  }
  return MakeShardEnv(whole);
}

Model MakeJobModel(const Job& job, EnvSpecs specs, at::Device device) {
  if (!AgentsIn(specs).empty()) {
    throw ArgError(
        "the environment has several agents, which a loop of your own cannot "
        "train; an algorithm of your own can");
  }
  Model model =
      MakeModel(job.model_id, SpecsOnHost(std::move(specs)), job.model_args,
                StreamOf(job.seed, Stream::kInitialisation));
  model.policy->To(device);
  if (model.value != nullptr) model.value->To(device);
  return model;
}

std::unique_ptr<Env> FittedTo(const ModulePtr& policy, std::unique_ptr<Env> env,
                              bool device_inference) {
  const at::Device device = policy->device();
  bool elsewhere = false;
  for (const Composite& part : std::initializer_list<Composite>{
           env->specs().observation, env->specs().action, env->specs().reward,
           env->specs().done}) {
    for (const auto& [key, spec] : part.Leaves())
      elsewhere = elsewhere || !IsOn(spec.device(), device);
  }
  if (elsewhere && !(device_inference && AreOnCpu(env->specs()))) {
    env = Transformed(std::move(env),
                      std::make_shared<DeviceCastTransform>(device));
  }
  return Primed(std::move(env), policy);
}

}  // namespace tandem::internal
