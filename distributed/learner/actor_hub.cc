#include "tandem/distributed/learner/actor_hub.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/args_bytes.h"
#include "tandem/base/control_group.h"
#include "tandem/base/status.h"
#include "tandem/distributed/learner/greeting.h"
#include "tandem/distributed/learner/index_range.h"
#include "tandem/distributed/wire/identity.h"
#include "tandem/distributed/wire/packing.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

constexpr auto kCancelPoll = std::chrono::milliseconds(50);

int NetworkThreads() { return std::clamp(UsableCores() / 4, 2, 16); }

absl::Status Unasked() {
  return absl::DataLossError("it sent an unroll that it was not asked for");
}

absl::Status GroupBroken(std::string_view cause) {
  return absl::UnavailableError(absl::StrCat(
      "the collective transport cannot go on without any of its actors: ",
      cause));
}

}  // namespace

ActorHub::ActorHub(const Job& job, ActorOptions options, const Group& learners,
                   const TensorDict& unroll_layout, at::Device device)
    : options_(std::move(options)),
      learners_(learners.options()),
      unroll_layout_(Transpose(unroll_layout, 0, 1)),
      device_(device),
      build_(BuildFor(job)),
      admission_(options_, learners_.local_rank),
      job_(JobMessageFor(job, options_)),
      sealer_(options_.transport == ActorTransport::kCollective),
      platform_(ThisPlatform(at::Device(options_.devices.front()).type())),
      transport_(*this, NetworkThreads()) {
  job_.epoch = EpochOf(learners);
  OrThrow(admission_.Listen(transport_));
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
ActorHub::~ActorHub() {
  transport_.Stop();
  // It posts to the transport.
  group_.reset();
}

void ActorHub::SetOthers(std::vector<std::string> others) {
  // A member of a group serves one learner.
  if (options_.transport == ActorTransport::kTcp)
    job_.others = std::move(others);
}

absl::Status ActorHub::Start(const CollectorState& position) {
  next_version_ = position.rounds;
  dispatcher_ = std::make_unique<Dispatcher>(
      job_.job, position, std::bind_front(&WeightsSealer::Seal, &sealer_));
  local_actors_ = LocalActors(options_, learners_.local_rank,
                              admission_.local(), admission_.private_token());
  // Sealed here, since the caller shares the job's Args, which are not
  // thread-safe.
  JobMessage for_local = job_;
  for_local.others.clear();
  job_frames_ = {SealMessage(job_), SealMessage(for_local)};
  Emit({.name = "listening", .fields = {{"address", address()}}});
  transport_.Start();
  std::unique_lock lock(mutex_);
  return Await(lock, [this] { return staffed_; });
}

void ActorHub::Publish(const TensorDict& weights) {
  transport_.Post([this, sealed = sealer_.Seal(next_version_++, weights)] {
    dispatcher_->Publish(sealed);
    Advance();
  });
}

absl::StatusOr<Unrolls> ActorHub::Next() {
  std::unique_lock lock(mutex_);
  TANDEM_RETURN_IF_ERROR(Await(lock, [this] { return !round_.empty(); }));
  return std::exchange(round_, {});
}

absl::StatusOr<Evaluation> ActorHub::Evaluate(
    const TensorDict& weights, const EvaluationOptions& options) {
  transport_.Post(
      [this, order = SealMessage(EvaluateMessage{
                 options.episodes, options.max_steps, options.sample,
                 WithChanges({}, options.env_args), weights})] {
        pending_ = PendingEvaluation(order);
        Advance();
      });
  std::unique_lock lock(mutex_);
  TANDEM_RETURN_IF_ERROR(
      Await(lock, [this] { return evaluation_.has_value(); }));
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): Await has checked.
  return *std::exchange(evaluation_, std::nullopt);
}

void ActorHub::EndEvaluation(absl::StatusOr<Evaluation> result) {
  pending_ = {};
  const std::scoped_lock lock(mutex_);
  evaluation_ = std::move(result);
  changed_.notify_all();
}

ActorFacts ActorHub::Facts() {
  const std::scoped_lock lock(mutex_);
  return facts_.value_or(ActorFacts());
}

void ActorHub::Stop(const absl::Status& reason) {
  transport_.Post([this, reason] {
    over_ = true;
    // Ended first, so that they do not repeat an error that the caller will
    // report.
    local_actors_ = LocalActors();
    // A job that was interrupted, or that lost a member, is likely to be
    // resumed.
    const FramePtr goodbye = SealMessage(GoodbyeMessage{
        .error = reason.ok() || !reason.message().empty()
                     ? std::string(reason.message())
                     : reason.ToString(),
        .come_back = absl::IsCancelled(reason) || absl::IsUnavailable(reason)});
    for (const auto& [id, peer] : peers_) {
      transport_.Send(id, goodbye);
      transport_.Close(id);
    }
  });
  transport_.Stop();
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

void ActorHub::OnOpen(ConnectionId id) { peers_.emplace(id, Peer()); }

void ActorHub::OnFrame(ConnectionId id, const Frame& frame) {
  Serve(id, [&]() -> absl::Status {
    Peer& peer = peers_.at(id);
    TANDEM_ASSIGN_OR_RETURN(Message message,
                            ParseFromActor(frame, peer.hello.has_value()));
    if (auto* unroll = std::get_if<UnrollMessage>(&message))
      unroll->notes.bytes = static_cast<int64_t>(kFrameHeaderSize + frame.size);
    return peer.hello ? Handle(id, peer, message)
                      : Greet(id, peer, std::get<HelloMessage>(message));
  });
}

void ActorHub::OnClose(ConnectionId id, const absl::Status& reason) {
  if (over_) return;
  Drop(id, std::string(reason.message()), /*come_back=*/true);
  Advance();
}

void ActorHub::OnTick() {
  if (over_) return;
  std::vector<ConnectionId> late;
  for (auto& [id, peer] : peers_) {
    peer.waited_s += kTickSeconds;
    if (!peer.joined && peer.waited_s > options_.start_timeout_s)
      late.push_back(id);
  }
  for (const ConnectionId id : late)
    Drop(id, "it took too long to join", /*come_back=*/true);

  // Local actors have start-up deadlines of their own.
  const int needed = begun_ ? 1 : options_.min_count;
  short_s_ = joined_ < needed && local_actors_.AllJoined()
                 ? short_s_ + kTickSeconds
                 : 0;
  if (short_s_ > options_.start_timeout_s) {
    FailIfError(absl::DeadlineExceededError(absl::StrCat(
        "after ", options_.start_timeout_s, " s there are ", joined_,
        " actors of ", needed,
        " that are needed; start one with: tandem actor --connect ",
        address())));
  }
  if (!over_)
    FailIfError(local_actors_.Maintain(kTickSeconds, begun_ && joined_ > 0));
}

void ActorHub::Serve(ConnectionId id,
                     const std::function<absl::Status()>& step) {
  if (over_) return;
  if (const absl::Status status = Catching(step); !status.ok())
    Drop(id, std::string(status.message()), /*come_back=*/false);
  Advance();
}

absl::Status ActorHub::Greet(ConnectionId id, Peer& peer,
                             const HelloMessage& hello) {
  TANDEM_ASSIGN_OR_RETURN(peer.local, admission_.Check(transport_, id, hello));
  peer.hello = hello;
  transport_.Trust(id, options_.timeout_s);
  transport_.Send(id, job_frames_[peer.local ? 1 : 0]);
  return absl::OkStatus();
}

absl::Status ActorHub::Handle(ConnectionId id, Peer& peer,
                              const Message& message) {
  const auto* fetch = std::get_if<FetchMessage>(&message);
  const auto* ready = std::get_if<ReadyMessage>(&message);
  if (const auto* goodbye = std::get_if<GoodbyeMessage>(&message)) {
    // Its replacement would say the same, unless others have done the job.
    if (peer.local && !peer.joined && !begun_) {
      FailIfError(absl::FailedPreconditionError(
          "an actor process cannot do the job: " + goodbye->error));
    }
    return absl::AbortedError(goodbye->error);
  }
  if (ready != nullptr && peer.hello && !peer.joined)
    return Join(id, peer, *peer.hello, *ready);
  if (const auto* unroll = std::get_if<UnrollMessage>(&message))
    return Receive(id, *unroll);

  if (fetch != nullptr && IsInGroup(id)) {
    group_->Send(id, dispatcher_->WeightsOf(fetch->version));
  } else if (const auto* started = std::get_if<StartedMessage>(&message)) {
    dispatcher_->scheduler().Started(id, started->shard);
  } else if (const auto* answer = std::get_if<EvaluationMessage>(&message);
             answer != nullptr && pending_.IsWith(id)) {
    EndEvaluation(answer->error.empty()
                      ? absl::StatusOr<Evaluation>(answer->result)
                      : absl::AbortedError(answer->error));
  } else if (const auto* failure = std::get_if<FailureMessage>(&message)) {
    OnFailure(id, *failure);
  } else {
    return absl::DataLossError("it sent a message out of turn");
  }
  return absl::OkStatus();
}

absl::Status ActorHub::Join(ConnectionId id, Peer& peer,
                            const HelloMessage& hello,
                            const ReadyMessage& ready) {
  // Not at the greeting, so that a missing environment is the reason given.
  TANDEM_RETURN_IF_ERROR(CheckBuild(ready.build, build_, options_));
  if (group_ != nullptr) {
    return absl::FailedPreconditionError(
        "the collective transport has its set of actors already");
  }
  if (options_.transport == ActorTransport::kCollective)
    TANDEM_RETURN_IF_ERROR(CheckFitsGroup(hello, ready, learners_));
  peer.joined = true;
  peer.gpu = ready.device.starts_with("cuda") ? ready.uuid : "";
  ++joined_;
  if (peer.local) local_actors_.Joined(hello.pid);
  Emit(ActorEvent("actor_joined", hello));
  // The learner may not see the actors' kind of GPU, so the first says which.
  if (!has_model_ && !ready.uuid.empty() &&
      ready.platform.starts_with(platform_)) {
    platform_ = ready.platform;
    has_model_ = true;
  }
  if (const std::scoped_lock lock(mutex_); !facts_)
    facts_ = {ready.general, ready.device.starts_with("cpu")};
  if (ready.platform != platform_) {
    Emit(ActorEvent(
        "actor_differs", hello,
        absl::StrCat(
            "it has ", ready.platform, ", where the job has ", platform_,
            ", so the result may depend on which actor collects what")));
  }
  if (options_.transport == ActorTransport::kTcp) {
    dispatcher_->scheduler().AddActor(id, std::max(ready.processes, 1));
    if (!peer.local) remote_.emplace(hello.id, id);
    ShareOutActors();
  }
  if (begun_ || joined_ < options_.min_count || !local_actors_.AllJoined())
    return absl::OkStatus();
  options_.transport == ActorTransport::kTcp ? Begin() : FormGroup();
  return absl::OkStatus();
}

void ActorHub::OnFailure(ConnectionId id, const FailureMessage& failure) {
  const auto& [shard, reason, lost] = failure;
  if (!lost || !reason.empty()) {
    Emit({.name = lost ? "shard_lost" : "shard_failed",
          .fields = {{"shard", shard}, {"reason", reason}}});
  }
  Scheduler& scheduler = dispatcher_->scheduler();
  FailIfError(lost ? scheduler.Lose(id, shard, reason)
                   : scheduler.Fail(id, shard, reason));
}

absl::Status ActorHub::Receive(ConnectionId id, const UnrollMessage& unroll) {
  if (unroll.data && !unroll.chunks) return Take(id, unroll, *unroll.data);
  if (!unroll.data) {
    if (!IsInGroup(id))
      return absl::DataLossError("it sent a message out of turn");
    group_->Receive(id, [this, id, unroll](const TensorDict& data) {
      UnrollMessage notice = unroll;
      notice.notes.bytes += DataBytes(data);
      Serve(id, [&] { return Take(id, notice, data); });
    });
    return absl::OkStatus();
  }
  // So that an actor cannot make the learner expand more than it has ordered.
  if (!dispatcher_->scheduler().Expects(id, unroll.shard, unroll.unroll) ||
      !unpacking_.emplace(id, unroll.shard).second) {
    return Unasked();
  }
  transport_.Offload(
      [this, id, unroll, packed = Folded{*unroll.data, *unroll.chunks}] {
        const absl::StatusOr<TensorDict> data = Catching([&] {
          return absl::StatusOr<TensorDict>(Unpack(packed, unroll_layout_));
        });
        transport_.Post([this, id, unroll, data] {
          unpacking_.erase({id, unroll.shard});
          Serve(id, [&] {
            return data.ok() ? Take(id, unroll, *data) : data.status();
          });
        });
      });
  return absl::OkStatus();
}

absl::Status ActorHub::Take(ConnectionId id, const UnrollMessage& unroll,
                            const TensorDict& data) {
  CheckSameLayout(data, unroll_layout_, "its unroll does not fit the job");
  try {
    // A copy of the snapshot, or it would keep the whole frame alive.
    if (!dispatcher_->Accept(id, unroll.shard, unroll.unroll,
                             Upload(Transpose(data, 0, 1), device_),
                             unroll.snapshot
                                 ? std::optional(unroll.snapshot->Clone())
                                 : std::nullopt,
                             unroll.notes)) {
      return Unasked();
    }
  } catch (...) {
    // Such as a device that is full, which is not the actor's fault.
    FailIfError(absl::UnavailableError(StatusOfCurrentException().message()));
  }
  for (const ActorId faulty : dispatcher_->scheduler().TakeFaulty()) {
    Drop(faulty, "it keeps failing at shards that other actors can collect",
         /*come_back=*/false);
  }
  return absl::OkStatus();
}

void ActorHub::Drop(ConnectionId id, std::string reason, bool come_back) {
  const auto node = peers_.extract(id);
  if (node.empty()) return;
  const Peer& peer = node.mapped();
  if (peer.hello && peer.local) {
    if (const std::optional<std::string> end =
            local_actors_.Drop(peer.hello->pid)) {
      reason = "its process " + *end;
    }
  }
  transport_.Send(
      id, SealMessage(GoodbyeMessage{.error = reason, .come_back = come_back}));
  transport_.Close(id);
  if (!peer.hello) return;  // A stranger, who must not be able to fill the log.
  if (!reason.empty()) {
    Emit(ActorEvent(peer.joined ? "actor_lost" : "actor_refused", *peer.hello,
                    reason));
  }
  if (!peer.joined) return;
  --joined_;
  remote_.erase({peer.hello->id, id});
  if (pending_.Lose(id)) {
    EndEvaluation(
        absl::AbortedError("each actor that evaluated was lost: " + reason));
  }
  if (group_ != nullptr) {
    FailIfError(GroupBroken(
        absl::StrCat("process ", peer.hello->pid, " was lost: ", reason)));
  }
  FailIfError(dispatcher_->RemoveActor(id, "its actor was lost: " + reason));
  ShareOutActors();
}

// Every learner has the same remote actors, so each can tell which are its own.
void ActorHub::ShareOutActors() {
  if (job_.others.empty()) return;
  const IndexRange own = ActorsOfRank(learners_.rank, learners_.size,
                                      job_.job.shards, std::ssize(remote_));
  for (int64_t position = 0; const auto& [name, id] : remote_)
    dispatcher_->scheduler().SetSpare(id, !own.Has(position++));
}

void ActorHub::Begin() {
  begun_ = true;
  const std::scoped_lock lock(mutex_);
  staffed_ = true;
  changed_.notify_all();
}

void ActorHub::FormGroup() {
  std::map<ConnectionId, std::string> gpus;
  for (const auto& [id, peer] : peers_) {
    if (peer.joined) gpus[id] = peer.gpu;
  }
  group_ = std::make_unique<ActorGroup>(
      gpus, device_, learners_, options_, transport_,
      ActorGroup::Callbacks{.on_invited =
                                [this](ConnectionId id) {
                                  if (peers_.contains(id))
                                    dispatcher_->scheduler().AddActor(id);
                                },
                            .on_formed = [this] { Begin(); },
                            .on_broken =
                                [this](const absl::Status& cause) {
                                  FailIfError(GroupBroken(cause.message()));
                                }});
}

void ActorHub::Advance() {
  if (over_ || !begun_) return;
  for (const auto& [id, peer] : peers_) {
    if (!pending_.NeedsActor()) break;
    if (peer.joined) pending_.GiveTo(id, transport_);
  }
  FailIfError(Catching([this] {
    for (auto& [actor, frame] : dispatcher_->Poll())
      transport_.Send(actor, std::move(frame));
    if (Unrolls round = dispatcher_->TakeRound(); !round.empty()) {
      const std::scoped_lock lock(mutex_);
      round_ = std::move(round);
      changed_.notify_all();
    }
  }));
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
