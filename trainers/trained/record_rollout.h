#ifndef TANDEM_TRAINERS_TRAINED_RECORD_ROLLOUT_H_
#define TANDEM_TRAINERS_TRAINED_RECORD_ROLLOUT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace tandem::internal {

struct RolloutRequest {
  std::string env_id;
  std::vector<std::string> env_options;  // As JobOfEnv takes them.
  int64_t envs = 1;
  int64_t steps = 1;
  uint64_t seed = 0;
  std::string out;

  // A run, whose policy acts. Its env.args apply too if it has the
  // same environment. Without one, actions are drawn from their specs.
  std::string run_dir;
  bool deterministic = false;
};

// Saves a TensorDict of batch size [envs, steps]. A bad request is
// InvalidArgument.
absl::Status RecordRollout(const RolloutRequest& request);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_RECORD_ROLLOUT_H_
