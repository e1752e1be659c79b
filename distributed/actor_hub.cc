#include "tandem/distributed/actor_hub.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/kernels/switch.h"
#include "tandem/tensordict/same_layout.h"

namespace tandem::internal {
namespace {

constexpr auto kCancelPoll = std::chrono::milliseconds(50);

Event ActorEvent(std::string name, const HelloMessage& actor,
                 const std::string& reason = "") {
  Event event = {.name = std::move(name),
                 .fields = {{"pid", actor.pid}, {"host", actor.host}}};
  if (!reason.empty()) event.fields.emplace_back("reason", reason);
  return event;
}

}  // namespace

ActorHub::ActorHub(const Job& job, ActorOptions options,
                   TensorDict unroll_layout)
    : options_(std::move(options)),
      lag_(job.lag),
      unroll_layout_(std::move(unroll_layout)),
      job_frame_(
          SealMessage(JobMessage{.job = job,
                                 .kernels = KernelsEnabled(),
                                 .timeout_s = options_.timeout_s,
                                 .start_timeout_s = options_.start_timeout_s,
                                 .step_timeout_s = options_.step_timeout_s})),
      scheduler_(job.shards, job.lag),
      snapshots_(job.shards) {}

void ActorHub::Stop(const absl::Status& reason) {
  transport_.Post([this, reason] {
    over_ = true;
    // Ended first, so that they do not repeat an error that the caller will
    // report.
    local_actors_ = LocalActors();
    const auto goodbye =
        SealMessage(GoodbyeMessage{std::string(reason.message())});
    for (const auto& [id, peer] : peers_) {
      transport_.Send(id, goodbye);
      transport_.Close(id);
    }
  });
  transport_.Stop();
}

absl::StatusOr<Address> ActorHub::Listen(const Address& address) {
  TANDEM_ASSIGN_OR_RETURN(address_, transport_.Listen(address));
  return address_;
}

template <typename Ready>
absl::Status ActorHub::Await(std::unique_lock<std::mutex>& lock, Ready ready) {
  // No deadline here: whatever is waited for has its own, which ends in a
  // failure.
  while (!changed_.wait_for(lock, kCancelPoll,
                            [&] { return ready() || !failure_.ok(); })) {
    if (options_.cancelled && options_.cancelled()) failure_ = Cancelled();
  }
  return ready() ? absl::OkStatus() : failure_;
}

absl::Status ActorHub::Start() {
  Emit({.name = "listening", .fields = {{"address", address_.ToString()}}});
  local_actors_ = LocalActors(options_.remote_only ? 0 : options_.count,
                              address_, options_.start_timeout_s);
  transport_.Start();
  std::unique_lock lock(mutex_);
  return Await(lock, [this] { return staffed_; });
}

void ActorHub::Publish(const std::optional<TensorDict>& weights) {
  if (weights) last_published_ = SealMessage(WeightsMessage{*weights});
  transport_.Post([this, frame = last_published_] {
    weights_.emplace(versions_++, frame);
    scheduler_.Publish();
    Dispatch();
  });
}

absl::StatusOr<Round> ActorHub::Next() {
  std::unique_lock lock(mutex_);
  TANDEM_RETURN_IF_ERROR(
      Await(lock, [this] { return !complete_rounds_.empty(); }));
  Round round = std::move(complete_rounds_.front());
  complete_rounds_.pop_front();
  return round;
}

void ActorHub::OnOpen(ConnectionId id) { peers_.emplace(id, Peer()); }

void ActorHub::OnFrame(ConnectionId id, uint16_t type, std::string payload) {
  if (over_) return;
  const absl::Status status = Catching([&]() -> absl::Status {
    TANDEM_ASSIGN_OR_RETURN(const Message message, ParseMessage(type, payload));
    return Handle(id, message);
  });
  if (!status.ok()) Drop(id, std::string(status.message()));
  Dispatch();
}

void ActorHub::OnClose(ConnectionId id, const absl::Status& reason) {
  if (over_) return;
  Drop(id, std::string(reason.message()));
  Dispatch();
}

void ActorHub::OnTick() {
  if (over_) return;
  std::vector<ConnectionId> late;
  bool alone = true;
  for (auto& [id, peer] : peers_) {
    alone = alone && !peer.joined;
    peer.waited_s += Transport::kTickSeconds;
    if (!peer.joined && peer.waited_s > (peer.hello ? options_.start_timeout_s
                                                    : options_.timeout_s)) {
      late.push_back(id);
    }
  }
  for (const ConnectionId id : late) Drop(id, "it took too long to join");

  // Local actors have start-up deadlines of their own.
  alone_s_ =
      alone && options_.remote_only ? alone_s_ + Transport::kTickSeconds : 0;
  if (alone_s_ > options_.start_timeout_s) {
    FailIfError(absl::DeadlineExceededError(absl::StrCat(
        "there has been no actor for ", options_.start_timeout_s,
        " s; start one with: tandem actor --connect ", address_.ToString())));
  }
  if (!over_) FailIfError(local_actors_.Maintain(Transport::kTickSeconds));
}

absl::Status ActorHub::Handle(ConnectionId id, const Message& message) {
  Peer& peer = peers_.at(id);
  if (!peer.hello) {
    const auto* hello = std::get_if<HelloMessage>(&message);
    if (hello == nullptr)
      return absl::DataLossError("it did not begin with a greeting");
    peer.hello = *hello;
    transport_.Trust(id, options_.timeout_s);
    transport_.Send(id, job_frame_);
    return absl::OkStatus();
  }
  if (const auto* goodbye = std::get_if<GoodbyeMessage>(&message)) {
    // Its replacement would say the same.
    if (peer.hello->spawned && !peer.joined) {
      FailIfError(absl::FailedPreconditionError(
          "an actor process cannot do the job: " + goodbye->error));
    }
    return absl::AbortedError(goodbye->error);
  }
  if (const auto* unroll = std::get_if<UnrollMessage>(&message))
    return Take(id, *unroll);
  if (const auto* started = std::get_if<StartedMessage>(&message)) {
    scheduler_.Started(id, started->shard);
  } else if (const auto* failure = std::get_if<FailureMessage>(&message)) {
    Emit({.name = "shard_failed",
          .fields = {{"shard", failure->shard}, {"reason", failure->reason}}});
    FailIfError(scheduler_.Fail(id, failure->shard, failure->reason));
  } else if (std::holds_alternative<ReadyMessage>(message) && !peer.joined) {
    Join(id, peer, *peer.hello);
  } else {
    return absl::DataLossError("it sent a message out of turn");
  }
  return absl::OkStatus();
}

void ActorHub::Join(ConnectionId id, Peer& peer, const HelloMessage& hello) {
  peer.joined = true;
  scheduler_.AddActor(id);
  if (hello.spawned) local_actors_.Joined(hello.pid);
  Emit(ActorEvent("actor_joined", hello));
  if (hello.platform != ThisPlatform()) {
    Emit(ActorEvent(
        "actor_differs", hello,
        absl::StrCat(
            "it has ", hello.platform, ", and the learner ", ThisPlatform(),
            ", so the result may depend on which actor collects what")));
  }
  if (!local_actors_.AllJoined()) return;
  const std::scoped_lock lock(mutex_);
  staffed_ = true;
  changed_.notify_all();
}

absl::Status ActorHub::Take(ConnectionId id, const UnrollMessage& unroll) {
  CheckSameLayout(unroll.data, unroll_layout_,
                  "its unroll does not fit the job");
  if (!scheduler_.Accept(id, unroll.shard, unroll.unroll,
                         unroll.snapshot.has_value())) {
    return absl::DataLossError("it sent an unroll that it was not asked for");
  }
  snapshots_[unroll.shard] = unroll.snapshot;
  Round& round = open_rounds_[unroll.unroll];
  round.unrolls.resize(snapshots_.size());
  round.unrolls[unroll.shard] = unroll.data;

  const int64_t complete = scheduler_.CompleteRounds();
  if (complete <= unroll.unroll) return absl::OkStatus();
  weights_.erase(weights_.begin(),
                 weights_.lower_bound(VersionFor(complete, lag_)));
  const std::scoped_lock lock(mutex_);
  complete_rounds_.push_back(std::move(round));
  open_rounds_.erase(unroll.unroll);
  changed_.notify_all();
  return absl::OkStatus();
}

void ActorHub::Drop(ConnectionId id, std::string reason) {
  const auto found = peers_.find(id);
  if (found == peers_.end()) return;
  const Peer peer = std::move(found->second);
  peers_.erase(found);
  if (peer.hello && peer.hello->spawned) {
    if (const std::optional<std::string> end =
            local_actors_.Drop(peer.hello->pid)) {
      reason = "its process " + *end;
    }
  }
  transport_.Send(id, SealMessage(GoodbyeMessage{reason}));
  transport_.Close(id);
  if (!peer.hello) return;  // No actor, so nothing to report.
  Emit(ActorEvent(peer.joined ? "actor_lost" : "actor_refused", *peer.hello,
                  reason));
  FailIfError(scheduler_.RemoveActor(id, "its actor was lost: " + reason));
}

void ActorHub::Dispatch() {
  if (over_) return;
  for (const Scheduler::Assignment& job : scheduler_.Poll()) {
    if (job.taken_from)
      transport_.Send(*job.taken_from, SealMessage(ReleaseMessage{job.shard}));
    if (job.restart) {
      open_rounds_[job.unroll].restarted_shards.insert(job.shard);
      Emit({.name = "shard_restarted",
            .fields = {{"shard", job.shard}, {"unroll", job.unroll}}});
    }
    const std::shared_ptr<const SealedFrame>& weights =
        weights_.at(job.version);
    if (std::exchange(peers_.at(job.actor).weights, weights) != weights)
      transport_.Send(job.actor, weights);
    transport_.Send(job.actor, SealMessage(CollectMessage{
                                   .shard = job.shard,
                                   .unroll = job.unroll,
                                   .place = job.place,
                                   .snapshot = job.place ? snapshots_[job.shard]
                                                         : std::nullopt}));
  }
}

void ActorHub::Emit(const Event& event) const {
  if (options_.on_event) options_.on_event(event);
}

void ActorHub::FailIfError(const absl::Status& status) {
  if (status.ok()) return;
  over_ = true;
  const std::scoped_lock lock(mutex_);
  failure_.Update(status);
  changed_.notify_all();
}

}  // namespace tandem::internal
