#ifndef TANDEM_DISTRIBUTED_ROUND_SOURCE_H_
#define TANDEM_DISTRIBUTED_ROUND_SOURCE_H_

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

struct Round {
  // By shard. Valid until the next round is asked for.
  std::vector<TensorDict> unrolls;
  std::set<int64_t> restarted_shards;
};

// Where a DistributedCollector's rounds come from. It calls Start once, then
// Publish and Next in turn. Methods may throw as well as fail.
class RoundSource {
 public:
  virtual ~RoundSource() = default;

  virtual absl::Status Start() = 0;

  // Copies the next version of the weights. Nothing means the same as the last.
  virtual void Publish(const std::optional<TensorDict>& weights) = 0;

  virtual absl::StatusOr<Round> Next() = 0;

  // The last call. `reason` is OK if the job is simply over.
  virtual void Stop(const absl::Status& /*reason*/) {}
};

inline absl::Status Cancelled() {
  return absl::CancelledError("the collection was cancelled");
}

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ROUND_SOURCE_H_
