// A job's environment and model, as every process builds them.

#ifndef TANDEM_DISTRIBUTED_SETUP_SHARD_ENV_H_
#define TANDEM_DISTRIBUTED_SETUP_SHARD_ENV_H_

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tandem/distributed/job.h"
#include "tandem/envs/env.h"
#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/modules/model.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

// All that a learner needs of a simulator that it does not run.
struct EnvDescription {
  // Builds the simulator.
  static EnvDescription Of(const Job& job);

  // The bytes have the specs on the CPU. FromBytes throws if they are
  // malformed, and marks the options as read in `job`.
  std::string ToBytes(const Job& job) const;
  static EnvDescription FromBytes(std::string_view bytes, const Job& job);

  EnvDescription OnHost() const;

  // Of one shard, before the job's transforms.
  EnvSpecs specs;
  // What SpacesOf gives.
  std::string spaces;
};

// A fresh environment of the size of one of the job's shards, with its workers
// and transforms.
struct ShardEnv {
  std::unique_ptr<Env> env;
  // Never null. With several agents it is empty, since a Team has them.
  TransformPtr transforms;
};
// With a description it has the specs, but cannot be run.
ShardEnv MakeShardEnv(const Job& job,
                      const EnvDescription* description = nullptr);

// The job with other options for its environment.
Job WithEnvArgs(Job job, std::span<const Args::Entry> changes);

// What an evaluation plays in: with its options, and with no more environments
// than episodes, unless the simulator takes only the size of a shard.
ShardEnv MakeEvaluationEnv(const Job& job, const EvaluationOptions& options);

// The job's first model, which is the same on every device. Throws ArgError for
// several agents.
Model MakeJobModel(const Job& job, EnvSpecs specs, at::Device device);

// The environment with the policy's recurrent state, and with its data on the
// policy's device, unless that is on the CPU and the collector has
// `device_inference`.
std::unique_ptr<Env> FittedTo(const ModulePtr& policy, std::unique_ptr<Env> env,
                              bool device_inference = true);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_SETUP_SHARD_ENV_H_
