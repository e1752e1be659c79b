#ifndef TANDEM_DISTRIBUTED_LEARNER_GROUP_PUMP_H_
#define TANDEM_DISTRIBUTED_LEARNER_GROUP_PUMP_H_

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/status/status.h"
#include "tandem/distributed/collective/group.h"

namespace tandem::internal {

// A learner's side of the group that it forms with its actors: a thread that
// joins it, and then carries out one transfer at a time. A transfer is queued
// only when the actor has said that it waits for it, so no two can wait for
// each other. Thread-safe.
class GroupPump {
 public:
  using Transfer = std::function<absl::Status(Group&)>;

  // `on_failure` is called once at most, on the pump's thread.
  GroupPump(GroupOptions options,
            std::function<void(const absl::Status&)> on_failure);
  // Abandons the group.
  ~GroupPump();

  void Queue(Transfer transfer);

 private:
  absl::Status Run(GroupOptions options);

  std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_. An actor asks for one at a time.
  std::deque<Transfer> transfers_;
  std::unique_ptr<Group> group_;  // Set under mutex_.
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_GROUP_PUMP_H_
