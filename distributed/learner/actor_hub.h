#ifndef TANDEM_DISTRIBUTED_LEARNER_ACTOR_HUB_H_
#define TANDEM_DISTRIBUTED_LEARNER_ACTOR_HUB_H_

#include <array>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "tandem/distributed/actor/local_actors.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/learner/actor_group.h"
#include "tandem/distributed/learner/admission.h"
#include "tandem/distributed/learner/dispatcher.h"
#include "tandem/distributed/learner/pending_evaluation.h"
#include "tandem/distributed/learner/round_source.h"
#include "tandem/distributed/learner/weights_sealer.h"
#include "tandem/distributed/net/transport.h"
#include "tandem/distributed/wire/messages.h"

namespace tandem::internal {

// The learner's end of every actor's connection. On the transport's thread it
// greets actors and passes between them and a Dispatcher; the caller's thread
// only hands over weights and takes complete rounds.
class ActorHub final : public RoundSource, private TransportDelegate {
 public:
  // Takes the port, or throws. An unroll that does not have `unroll_layout`
  // costs its actor the connection; the others go to `device`.
  ActorHub(const Job& job, ActorOptions options, const Group& learners,
           const TensorDict& unroll_layout, at::Device device);
  ~ActorHub() override;

  std::string address() const { return admission_.advertised().ToString(); }
  // Before Start: the addresses of the job's other learners.
  void SetOthers(std::vector<std::string> others);

  // Blocks until all local actors, and `min_count` of any kind, have joined.
  absl::Status Start(const CollectorState& position) override;
  void Publish(const TensorDict& weights) override;
  absl::StatusOr<Unrolls> Next() override;
  absl::StatusOr<Evaluation> Evaluate(
      const TensorDict& weights, const EvaluationOptions& options) override;
  ActorFacts Facts() override;
  void Stop(const absl::Status& reason) override;

 private:
  struct Peer {
    std::optional<HelloMessage> hello;
    bool local = false;
    bool joined = false;
    std::string gpu;      // Its UUID, if NCCL can use it.
    double waited_s = 0;  // To join.
  };

  void OnOpen(ConnectionId id) override;
  void OnFrame(ConnectionId id, const Frame& frame) override;
  void OnClose(ConnectionId id, const absl::Status& reason) override;
  void OnTick() override;

  // Runs `step` for a peer, whom an error costs its connection, and then does
  // all that has become possible.
  void Serve(ConnectionId id, const std::function<absl::Status()>& step);
  absl::Status Greet(ConnectionId id, Peer& peer, const HelloMessage& hello);
  absl::Status Handle(ConnectionId id, Peer& peer, const Message& message);
  absl::Status Join(ConnectionId id, Peer& peer, const HelloMessage& hello,
                    const ReadyMessage& ready);
  absl::Status Receive(ConnectionId id, const UnrollMessage& unroll);
  absl::Status Take(ConnectionId id, const UnrollMessage& unroll,
                    const TensorDict& data);
  void OnFailure(ConnectionId id, const FailureMessage& failure);
  // An empty reason is the end of the job.
  void Drop(ConnectionId id, std::string reason, bool come_back);
  void ShareOutActors();
  void Begin();
  void FormGroup();
  bool IsInGroup(ConnectionId id) const {
    return group_ != nullptr && group_->Has(id);
  }
  void Advance();
  void EndEvaluation(absl::StatusOr<Evaluation> result);

  void Emit(const Event& event) const;
  void FailIfError(const absl::Status& status);
  // Blocks the caller's thread until `ready`, a failure, or cancellation.
  template <typename Ready>
  absl::Status Await(std::unique_lock<std::mutex>& lock, Ready ready);

  const ActorOptions options_;
  const GroupOptions learners_;
  const TensorDict unroll_layout_;
  const at::Device device_;
  const uint32_t build_;
  Admission admission_;
  JobMessage job_;
  // For remote actors, and for local ones, which serve only this learner.
  std::array<FramePtr, 2> job_frames_;

  // For the caller's thread.
  int64_t next_version_ = 0;
  WeightsSealer sealer_;

  // For the transport's thread.
  std::string platform_;  // That actors are expected to have.
  bool has_model_ = false;
  PendingEvaluation pending_;
  std::unique_ptr<Dispatcher> dispatcher_;
  LocalActors local_actors_;
  std::map<ConnectionId, Peer> peers_;
  // The remote ones that have joined, by their own ids.
  std::set<std::pair<std::string, ConnectionId>> remote_;
  // The actors and shards whose unrolls are being unpacked.
  std::set<std::pair<ConnectionId, int64_t>> unpacking_;
  std::unique_ptr<ActorGroup> group_;
  int joined_ = 0;
  double short_s_ = 0;  // Of actors.
  bool begun_ = false;
  bool over_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool staffed_ = false;  // Guarded by mutex_.
  Unrolls round_;         // Guarded by mutex_.
  absl::Status failure_;  // Guarded by mutex_.
  // Guarded by mutex_.
  std::optional<absl::StatusOr<Evaluation>> evaluation_;
  std::optional<ActorFacts> facts_;

  Transport transport_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_ACTOR_HUB_H_
