#include "tandem/distributed/in_process_source.h"

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"

namespace tandem::internal {

absl::Status InProcessSource::Start() {
  for (int64_t shard = 0; shard < shards_; ++shard)
    runner_->Place(shard, std::nullopt);
  return absl::OkStatus();
}

void InProcessSource::Publish(const std::optional<TensorDict>& weights) {
  weights_.push_back(weights ? weights->Apply([](const at::Tensor& leaf) {
    return leaf.detach().clone();
  })
                             : weights_.back());
  if (std::ssize(weights_) > lag_ + 1) weights_.pop_front();
}

absl::StatusOr<Round> InProcessSource::Next() {
  Round round;
  for (int64_t shard = 0; shard < shards_; ++shard) {
    try {
      round.unrolls.push_back(
          runner_->Collect(shard, round_, weights_.front()));
    } catch (...) {
      return absl::AbortedError(
          absl::StrCat("shard ", shard, " failed at unroll ", round_, ": ",
                       StatusOfCurrentException().message()));
    }
  }
  ++round_;
  return round;
}

}  // namespace tandem::internal
