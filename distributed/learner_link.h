#ifndef TANDEM_DISTRIBUTED_LEARNER_LINK_H_
#define TANDEM_DISTRIBUTED_LEARNER_LINK_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "tandem/distributed/messages.h"
#include "tandem/distributed/net/transport.h"

namespace tandem::internal {

// An actor's connection to its learner, as blocking calls for the one thread
// that collects. Heartbeats go on while that computes, so the link also watches
// that it makes progress.
class LearnerLink final : private Transport::Delegate {
 public:
  // Connects in the background, and opens with `hello`.
  LearnerLink(const Address& learner, double patience_s, HelloMessage hello);
  ~LearnerLink() override { transport_.Stop(); }

  // Blocks until there is a message, or returns nothing once the link has
  // ended. It ends if the learner is silent for too long.
  std::optional<Message> Receive();

  // Queues a message. With `wait`, blocks until the kernel has it, so that a
  // crash cannot lose it.
  void Send(const Message& message, bool wait = false);

  bool ended() const { return ended_; }

  // Why it has ended: OK if the job is over.
  absl::Status outcome() const;

  // If Progress is not called within `limit_s` seconds of this or of its last
  // call, the process tells the learner that it is stuck `doing` something, and
  // exits. Receive ends the watch.
  void Watch(std::string doing, double limit_s);
  void Progress() { progressed_.store(true, std::memory_order_relaxed); }

 private:
  struct Task {
    std::string doing;
    double limit_s = 0;
    double stalled_s = 0;
  };

  void OnOpen(ConnectionId id) override;
  void OnFrame(ConnectionId id, uint16_t type, std::string payload) override;
  void OnClose(ConnectionId id, const absl::Status& reason) override;
  void OnTick() override;
  void End(const absl::Status& outcome);

  HelloMessage hello_;
  ConnectionId connection_ = 0;  // For the transport's thread.
  std::atomic<bool> ended_ = false;
  std::atomic<bool> progressed_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_. The learner sends a few for each shard at most.
  std::deque<Message> inbox_;
  absl::Status outcome_;         // Guarded by mutex_.
  bool flushed_ = false;         // Guarded by mutex_.
  std::optional<Task> watched_;  // Guarded by mutex_.

  Transport transport_{*this};
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_LINK_H_
