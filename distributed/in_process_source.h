#ifndef TANDEM_DISTRIBUTED_IN_PROCESS_SOURCE_H_
#define TANDEM_DISTRIBUTED_IN_PROCESS_SOURCE_H_

#include <cstdint>
#include <deque>
#include <memory>

#include "tandem/distributed/round_source.h"
#include "tandem/distributed/shard_runner.h"

namespace tandem::internal {

// Collects every shard in the thread that calls Next.
class InProcessSource final : public RoundSource {
 public:
  InProcessSource(const Job& job, std::unique_ptr<ShardRunner> runner)
      : shards_(job.shards), lag_(job.lag), runner_(std::move(runner)) {}

  absl::Status Start() override;
  void Publish(const std::optional<TensorDict>& weights) override;
  absl::StatusOr<Round> Next() override;

 private:
  int64_t shards_;
  int64_t lag_;
  std::unique_ptr<ShardRunner> runner_;
  int64_t round_ = 0;
  // The last lag + 1 versions; the next round needs the first.
  std::deque<TensorDict> weights_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_IN_PROCESS_SOURCE_H_
