#ifndef TANDEM_TESTS_DISTRIBUTED_COLLECTION_H_
#define TANDEM_TESTS_DISTRIBUTED_COLLECTION_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/distributed/job.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::test {

// 4 shards of 3 environments, 10 steps at a time, with layers of odd widths.
Job SmallJob(std::string env_id, Args env_args = {});

// Weights for the job's policy that differ with the round, and make it act
// differently.
TensorDict WeightsFor(const Job& job, int64_t round);

// A DistributedCollector that is given WeightsFor each round, and whose events
// are kept.
class Collection {
 public:
  Collection(Job job, ActorOptions actors, const LearnerOptions& learner = {});

  DistributedCollector& collector() { return *collector_; }

  // Goes on from these parts, which were saved after that many rounds.
  absl::Status Load(const std::vector<TensorDict>& parts, int64_t rounds) {
    round_ = rounds;
    return collector_->Load(parts);
  }

  // More rounds, joined along time.
  absl::StatusOr<TensorDict> Rounds(int count);

  // One field of each event with this name so far.
  std::vector<int64_t> Numbers(std::string_view event,
                               std::string_view field) const;
  std::vector<std::string> Reasons(std::string_view event) const;

 private:
  template <typename T>
  std::vector<T> Values(std::string_view event, std::string_view field) const;

  Job job_;
  int64_t round_ = 0;
  mutable std::mutex mutex_;
  std::vector<Event> events_;  // Guarded by mutex_.
  std::unique_ptr<DistributedCollector> collector_;
};

}  // namespace tandem::test

#endif  // TANDEM_TESTS_DISTRIBUTED_COLLECTION_H_
