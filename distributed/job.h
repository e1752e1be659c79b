#ifndef TANDEM_DISTRIBUTED_JOB_H_
#define TANDEM_DISTRIBUTED_JOB_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/envs/batched/worker_kind.h"
#include "tandem/tensordict/key.h"

namespace tandem {

enum class ScheduleMode : uint8_t {
  // A round is one unroll of each shard.
  kSync,
  // A round has the same number of unrolls, from whichever shards deliver
  // first. It is not reproducible.
  kAsync,
};

// What the actors collect. In sync mode, the job and the published weights
// determine every bit of the data.
struct Job {
  uint64_t seed = 0;

  // Registered ids, which every actor must know too.
  std::string env_id;
  Args env_args;
  Args env_python;  // As in EnvOptions.
  // As MakeTransforms takes them. If they have Statistics, publish those under
  // "transforms" beside the policy's Weights.
  Args env_transforms;
  std::string env_device = "cpu";
  // The workers among which a shard's environments are split. With 0 they are
  // one batch.
  int64_t env_workers = 0;
  WorkerKind env_worker_kind = WorkerKind::kThread;
  double env_worker_timeout_s = 300;
  // The names in the environment's info that are summed over an episode.
  std::vector<std::string> env_info_sums;
  // If true, built-in models skip an observation with a name that transforms
  // use, such as "step_count", even if it is the environment's own.
  bool env_reserved_names = true;
  std::string model_id = "actor_critic";
  Args model_args;

  // A shard is a batch of environments that one actor steps at a time.
  int64_t shards = 4;
  int64_t envs_per_shard = 16;
  int64_t unroll_length = 128;

  ScheduleMode mode = ScheduleMode::kSync;
  // In sync mode, round k is collected with the weights published for round k -
  // lag. At 0, collecting and learning alternate; at 1 or more they overlap.
  int64_t lag = 0;
  // In async mode, unrolls start with the newest weights, and actors are held
  // back so that no round gets one that is older than this.
  int64_t max_lag = 2;

  // libtorch's compute threads in each actor. Some operators round differently
  // with another count.
  int actor_threads = 1;
  // As in CollectorOptions.
  bool device_inference = false;

  // The entries that actors send, or empty for all. A key may name a nested
  // container, and one that does not exist is ignored.
  std::vector<Key> rollout_keys;

  // Internal: the config section "agents".
  Args agents;
};

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_JOB_H_
