#ifndef TANDEM_DISTRIBUTED_DISTRIBUTED_COLLECTOR_H_
#define TANDEM_DISTRIBUTED_DISTRIBUTED_COLLECTOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/job.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {
namespace internal {
class RoundSource;
}  // namespace internal

// Gives a training loop its data, a round at a time, from any number of actors:
//
//   while (training) {
//     status = collector->Publish(Weights(*policy));
//     rollout = collector->Next();
//     ...
//   }
//
// The data depends only on the job and on the weights published, not on how
// many actors there are or on which of them die. Actor processes need
// tandem::Init in `main`. Not thread-safe. No method throws, and once
// collecting has failed, every call returns that failure.
class DistributedCollector {
 public:
  // Checks the job by building its environment and model, and takes the port. A
  // bad job or option is InvalidArgument, as is one whose unroll or weights
  // exceed 1 GiB.
  static absl::StatusOr<std::unique_ptr<DistributedCollector>> Create(
      const Job& job, const ActorOptions& actors = {});

  // Calls Stop.
  ~DistributedCollector();

  // The HOST:PORT for `tandem actor --connect`, or empty if nothing listens.
  const std::string& address() const { return address_; }

  // Starts the local actors, and blocks until they have joined, or with
  // remote_only until one has. Publish does this if it has not been done.
  absl::Status Start();

  // Copies the policy's Weights for the coming round, and lets actors go ahead.
  // It may be called once before each Next, and must be before the first; a
  // round without it keeps the last weights.
  absl::Status Publish(const TensorDict& weights);

  // Blocks for the next round: new contiguous tensors of batch size [shards *
  // envs_per_shard, unroll_length], in shard order.
  absl::StatusOr<TensorDict> Next();

  // Ends the local actors, and tells the others that the job is over, or that
  // it failed for the reason given. Blocks for a few seconds at most. Later
  // calls to the methods above fail.
  void Stop(const absl::Status& reason = absl::OkStatus());

  // The shards whose rows in the last round do not continue the round before,
  // because they had to move and their environment has no snapshots.
  const std::set<int64_t>& restarted_shards() const {
    return restarted_shards_;
  }

 private:
  DistributedCollector();

  // Runs `step` unless there has been a failure, and remembers its own.
  absl::Status Attempt(const std::function<absl::Status()>& step);

  std::unique_ptr<internal::RoundSource> source_;
  std::function<bool()> cancelled_;
  TensorDict weights_layout_;
  std::string address_;
  std::set<int64_t> restarted_shards_;
  absl::Status failure_;
  bool started_ = false;
  int64_t versions_ = 0;
  int64_t rounds_ = 0;
};

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_DISTRIBUTED_COLLECTOR_H_
