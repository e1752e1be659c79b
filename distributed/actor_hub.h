#ifndef TANDEM_DISTRIBUTED_ACTOR_HUB_H_
#define TANDEM_DISTRIBUTED_ACTOR_HUB_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/local_actors.h"
#include "tandem/distributed/messages.h"
#include "tandem/distributed/net/transport.h"
#include "tandem/distributed/round_source.h"
#include "tandem/distributed/scheduler.h"

namespace tandem::internal {

// The learner's end of every actor's connection. On the transport's thread it
// greets actors, carries out the scheduler's assignments, keeps each shard's
// last snapshot, and gathers unrolls into rounds; the caller's thread only
// hands over weights and takes complete rounds.
class ActorHub final : public RoundSource, private Transport::Delegate {
 public:
  // An unroll that does not have `unroll_layout` costs its actor the
  // connection.
  ActorHub(const Job& job, ActorOptions options, TensorDict unroll_layout);

  ~ActorHub() override { transport_.Stop(); }

  // Before Start. Returns the address with the port that was picked.
  absl::StatusOr<Address> Listen(const Address& address);

  // Blocks until all local actors, and at least one of any kind, have joined.
  absl::Status Start() override;
  void Publish(const std::optional<TensorDict>& weights) override;
  absl::StatusOr<Round> Next() override;
  void Stop(const absl::Status& reason) override;

 private:
  struct Peer {
    std::optional<HelloMessage> hello;
    bool joined = false;
    double waited_s = 0;                         // To join.
    std::shared_ptr<const SealedFrame> weights;  // The last that it was sent.
  };

  void OnOpen(ConnectionId id) override;
  void OnFrame(ConnectionId id, uint16_t type, std::string payload) override;
  void OnClose(ConnectionId id, const absl::Status& reason) override;
  void OnTick() override;

  // An error costs the peer its connection.
  absl::Status Handle(ConnectionId id, const Message& message);
  void Join(ConnectionId id, Peer& peer, const HelloMessage& hello);
  absl::Status Take(ConnectionId id, const UnrollMessage& unroll);
  void Drop(ConnectionId id, std::string reason);
  void Dispatch();
  void Emit(const Event& event) const;
  void FailIfError(const absl::Status& status);

  // Blocks the caller's thread until `ready`, a failure, or cancellation.
  template <typename Ready>
  absl::Status Await(std::unique_lock<std::mutex>& lock, Ready ready);

  const ActorOptions options_;
  const int64_t lag_;
  const TensorDict unroll_layout_;
  const std::shared_ptr<const SealedFrame> job_frame_;
  Address address_;

  // For the caller's thread.
  std::shared_ptr<const SealedFrame> last_published_;

  // For the transport's thread.
  Scheduler scheduler_;
  LocalActors local_actors_;
  std::map<ConnectionId, Peer> peers_;
  std::vector<std::optional<TensorDict>> snapshots_;
  // By version, while still needed.
  std::map<int64_t, std::shared_ptr<const SealedFrame>> weights_;
  std::map<int64_t, Round> open_rounds_;  // At most lag + 1.
  int64_t versions_ = 0;
  double alone_s_ = 0;
  bool over_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool staffed_ = false;               // Guarded by mutex_.
  std::deque<Round> complete_rounds_;  // Guarded by mutex_. At most lag + 1.
  absl::Status failure_;               // Guarded by mutex_.

  Transport transport_{*this};
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ACTOR_HUB_H_
