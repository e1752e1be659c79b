#include "tandem/distributed/actor/actor_host.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/net/token.h"
#include "tandem/distributed/wire/opponent_pool.h"

namespace tandem::internal {
namespace {

// Every order gets one answer, as from any actor. So the learner hears that a
// shard is lost only when it asks for that shard, and no messages can cross.
class ActorHost final : private TransportDelegate {
 public:
  ActorHost(const LinkSettings& link, ActorPoolSettings settings)
      : settings_(std::move(settings)), link_(link) {
    address_ = OrThrow(transport_.Listen({.host = "127.0.0.1"}));
    transport_.Start();
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
  ~ActorHost() override {
    // Ended first, so that they do not complain of losing this.
    transport_.Post([this] { actors_.reset(); });
    transport_.Stop();
  }

  absl::Status Run(const std::function<void()>& on_joined) {
    while (const std::optional<LearnerLink::Arrival> arrival =
               link_.Receive()) {
      const auto* job = std::get_if<JobMessage>(&arrival->message);
      if (job != nullptr && !job->describe) on_joined();
      transport_.Post([this, given = *arrival] {
        LeaveIfError(
            Catching([&] { return FromLearner(given.from, given.message); }));
      });
    }
    return link_.outcome();
  }

 private:
  static constexpr int kMaxTries = 4;

  struct PendingRequest {
    ConnectionId learner;
    Message message;
    SealedWeightsPtr weights;
    int tries = 0;
  };

  struct Member {
    int64_t pid = 0;
    bool ready = false;
    int failures = 0;  // In a row.
    SentWeights weights;
    std::set<int64_t> shards;
    std::optional<PendingRequest> evaluation;
  };

  struct Shard {
    ConnectionId learner = 0;
    std::optional<ConnectionId> member;
    std::string loss;  // Why it has none.
    bool busy = false;
    bool has_snapshot = false;
    // It came while a member was missing, so it may move even without a
    // snapshot.
    bool displaced = false;
  };

  void OnOpen(ConnectionId /*id*/) override {}

  void OnFrame(ConnectionId id, const Frame& frame) override {
    if (actors_ == nullptr) return;
    const absl::Status status = Catching([&]() -> absl::Status {
      TANDEM_ASSIGN_OR_RETURN(const Message message,
                              ParseFromActor(frame, members_.contains(id)));
      return FromMember(id, message);
    });
    if (!status.ok()) OnClose(id, status);
  }

  void OnClose(ConnectionId id, const absl::Status& cause) override {
    transport_.Close(id);
    auto node = members_.extract(id);
    if (node.empty() || actors_ == nullptr) return;
    Member& member = node.mapped();
    const std::string reason = absl::StrCat(
        "process ", member.pid, " on ", HostName(), " was lost: ",
        actors_->Drop(member.pid).value_or(std::string(cause.message())));
    if (settings_.on_news) settings_.on_news(Printable(reason));
    if (member.ready) --ready_;
    for (const int64_t shard : member.shards) Lose(shard, reason);
    if (!member.evaluation) return;
    if (++member.evaluation->tries < kMaxTries) {
      Dispatch(*member.evaluation);
    } else {
      link_.Send(member.evaluation->learner,
                 EvaluationMessage{.error = reason});
    }
  }

  void OnTick() override {
    if (actors_ != nullptr)
      LeaveIfError(actors_->Maintain(kTickSeconds, begun_ && ready_ > 0));
  }

  void LeaveIfError(const absl::Status& status) {
    if (status.ok()) return;
    actors_.reset();
    link_.Leave(absl::FailedPreconditionError(
                    absl::StrCat("cannot do the job: ", status.message())),
                status.message());
  }

  absl::Status FromLearner(ConnectionId learner, const Message& message) {
    if (const auto* job = std::get_if<JobMessage>(&message)) {
      Hire(*job);
    } else if (const auto* opponent = std::get_if<OpponentMessage>(&message)) {
      pools_[learner][opponent->id] = SealMessage(message);
    } else if (const auto* weights = std::get_if<WeightsMessage>(&message)) {
      KeepOnly(weights->pool, pools_[learner]);
      weights_[learner] = std::make_shared<SealedWeights>(
          SealedWeights{SealMessage(message), pools_[learner]});
    } else if (const auto* release = std::get_if<ReleaseMessage>(&message)) {
      Release(release->shard);
    } else if (const auto* order = std::get_if<CollectMessage>(&message);
               order != nullptr && !order->place) {
      Continue(learner, *order);
    } else if (order != nullptr ||
               std::holds_alternative<EvaluateMessage>(message)) {
      Dispatch({learner, message, weights_[learner]});
    } else {
      return absl::DataLossError(
          "the learner sent a message that is not for hosts");
    }
    return absl::OkStatus();
  }

  void Hire(JobMessage job) {
    job.others.clear();
    job_ = SealMessage(job);
    timeout_s_ = job.timeout_s;
    ActorOptions options = settings_.pool;
    options.start_timeout_s = job.start_timeout_s;
    if (job.describe) options.count = 1;
    actors_ = settings_.make_pool
                  ? settings_.make_pool(options, address_, token_)
                  : std::make_unique<LocalActors>(options, 0, address_, token_);
  }

  // The one with the fewest shards, but `avoided` only if there is no other; or
  // the end.
  std::map<ConnectionId, Member>::iterator Idlest(ConnectionId avoided = 0) {
    return ready_ == 0
               ? members_.end()
               : std::ranges::min_element(members_, {}, [&](const auto& each) {
                   return std::tuple(!each.second.ready, each.first == avoided,
                                     each.second.shards.size());
                 });
  }

  // An order that any member can take.
  void Dispatch(const PendingRequest& order) {
    const auto* collect = std::get_if<CollectMessage>(&order.message);
    const auto idlest =
        Idlest(collect == nullptr ? 0 : failed_on_[collect->shard]);
    if (idlest == members_.end()) {
      waiting_.push_back(order);
    } else if (collect != nullptr) {
      Release(collect->shard);
      shards_[collect->shard] = {.learner = order.learner,
                                 .member = idlest->first,
                                 .busy = true,
                                 .displaced = ready_ < settings_.pool.count};
      idlest->second.shards.insert(collect->shard);
      Collect(idlest->first, *collect, order.weights);
    } else {
      idlest->second.evaluation = order;
      transport_.Send(idlest->first, SealMessage(order.message));
    }
  }

  void Continue(ConnectionId learner, const CollectMessage& order) {
    Shard& shard = shards_.at(order.shard);
    shard.busy = true;
    if (!shard.member) {
      Lose(order.shard, shard.loss);
      return;
    }
    const size_t load = members_.at(*shard.member).shards.size();
    if ((shard.has_snapshot || shard.displaced) && load > 1 &&
        load > Idlest(failed_on_[order.shard])->second.shards.size() + 1) {
      // Only the learner has the snapshot to move it with.
      Release(order.shard);
      link_.Send(learner, FailureMessage{.shard = order.shard, .lost = true});
      return;
    }
    Collect(*shard.member, order, weights_[learner]);
  }

  void Collect(ConnectionId id, const CollectMessage& order,
               const SealedWeightsPtr& weights) {
    for (const FramePtr& frame : members_.at(id).weights.FramesFor(weights))
      transport_.Send(id, frame);
    transport_.Send(id, SealMessage(order));
  }

  void Release(int64_t shard) {
    const auto node = shards_.extract(shard);
    const std::optional<ConnectionId> member =
        node.empty() ? std::nullopt : node.mapped().member;
    if (!member) return;
    members_.at(*member).shards.erase(shard);
    transport_.Send(*member, SealMessage(ReleaseMessage{shard}));
  }

  void Lose(int64_t number, std::string reason) {
    Shard& shard = shards_.at(number);
    shard.member.reset();
    shard.loss = std::move(reason);
    if (!shard.busy) return;
    link_.Send(
        shard.learner,
        FailureMessage{.shard = number, .reason = shard.loss, .lost = true});
    shards_.erase(number);
  }

  absl::Status FromMember(ConnectionId id, const Message& message) {
    if (const auto* hello = std::get_if<HelloMessage>(&message)) {
      if (!IsSameToken(hello->private_token, token_))
        return absl::PermissionDeniedError("it is a stranger");
      members_[id].pid = hello->pid;
      transport_.Trust(id, timeout_s_);
      transport_.Send(id, job_);
    } else if (const auto* goodbye = std::get_if<GoodbyeMessage>(&message)) {
      // Its replacement would say the same.
      if (!begun_) LeaveIfError(absl::AbortedError(goodbye->error));
      return absl::AbortedError(goodbye->error);
    } else if (const auto* ready = std::get_if<ReadyMessage>(&message)) {
      Welcome(members_.at(id), *ready);
    } else if (std::holds_alternative<DescriptionMessage>(message)) {
      link_.SendToAll(message);
    } else {
      PassOnAnswer(id, members_.at(id), message);
      if (members_.at(id).failures == kMaxTries)
        return absl::AbortedError("it keeps failing");
    }
    return absl::OkStatus();
  }

  void Welcome(Member& member, ReadyMessage ready) {
    // The learners check only the one that speaks for all.
    if (!first_) first_ = ready;
    if (ready.build != first_->build || ready.platform != first_->platform) {
      LeaveIfError(absl::FailedPreconditionError(
          absl::StrCat("its processes must be alike, but have ",
                       ready.build != first_->build
                           ? "different code"
                           : first_->platform + " and " + ready.platform)));
      return;
    }
    member.ready = true;
    actors_->Joined(member.pid);
    if (++ready_ == settings_.pool.count && !std::exchange(begun_, true)) {
      ready.processes = ready_;
      link_.SendToAll(ready);
    }
    for (const PendingRequest& order : std::exchange(waiting_, {}))
      Dispatch(order);
  }

  void PassOnAnswer(ConnectionId id, Member& member, const Message& message) {
    if (const auto* started = std::get_if<StartedMessage>(&message)) {
      link_.Send(shards_.at(started->shard).learner, message);
    } else if (const auto* unroll = std::get_if<UnrollMessage>(&message)) {
      Shard& shard = shards_.at(unroll->shard);
      shard.busy = false;
      member.failures = 0;
      shard.has_snapshot = unroll->snapshot.has_value();
      link_.Send(shard.learner, message);
    } else if (const auto* failure = std::get_if<FailureMessage>(&message)) {
      link_.Send(shards_.at(failure->shard).learner, message);
      Release(failure->shard);
      failed_on_[failure->shard] = id;
      ++member.failures;
    } else if (const std::optional<PendingRequest> asked =
                   std::exchange(member.evaluation, {})) {
      link_.Send(asked->learner, message);
    }
  }

  const ActorPoolSettings settings_;
  const std::string token_ = NewToken();
  Address address_;
  LearnerLink link_;

  // For the transport's thread.
  std::unique_ptr<ActorPool> actors_;  // From the job to the end.
  FramePtr job_;
  double timeout_s_ = 0;
  // Both are by learner.
  std::map<ConnectionId, SealedWeightsPtr> weights_;
  std::map<ConnectionId, std::map<std::string, FramePtr>> pools_;
  std::map<ConnectionId, Member> members_;
  std::map<int64_t, Shard> shards_;
  std::map<int64_t, ConnectionId> failed_on_;  // By shard, the last.
  std::optional<ReadyMessage> first_;
  std::deque<PendingRequest> waiting_;  // For any member to be ready.
  int ready_ = 0;
  bool begun_ = false;

  Transport transport_{*this};
};

}  // namespace

absl::Status HostActors(const LinkSettings& link,
                        const ActorPoolSettings& settings,
                        const std::function<void()>& on_joined) {
  return ActorHost(link, settings).Run(on_joined);
}

}  // namespace tandem::internal
