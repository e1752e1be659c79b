#include "tandem/distributed/actor/actor_session.h"

#include <ATen/Parallel.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/distributed/actor/shard_runner.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/wire/identity.h"
#include "tandem/envs/warnings.h"
#include "tandem/kernels/switch.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

class Session {
 public:
  Session(const LinkSettings& settings, at::Device device)
      : device_(device), link_(settings) {}

  absl::Status Run(const std::function<void()>& on_joined) {
    while (const std::optional<LearnerLink::Arrival> arrival =
               link_.Receive()) {
      const absl::Status status =
          Catching([&] { return Handle(arrival->from, arrival->message); });
      if (!status.ok()) {
        // Once it is in a group, that is what breaks.
        link_.Leave(invited_ ? absl::UnavailableError(status.message())
                             : absl::FailedPreconditionError(absl::StrCat(
                                   "cannot do the job: ", status.message())),
                    status.message());
      } else if (std::holds_alternative<JobMessage>(arrival->message)) {
        on_joined();
      }
    }
    return link_.outcome();
  }

 private:
  absl::Status Handle(ConnectionId learner, const Message& message) {
    if (const auto* job = std::get_if<JobMessage>(&message)) {
      Build(*job);
    } else if (runner_ == nullptr) {
      return absl::DataLossError("the learner did not begin with the job");
    } else if (const auto* weights = std::get_if<WeightsMessage>(&message)) {
      weights_[learner] = weights->weights ? *weights->weights
                                           : Fetch(learner, weights->version);
    } else if (const auto* release = std::get_if<ReleaseMessage>(&message)) {
      runner_->Release(release->shard);
    } else if (const auto* order = std::get_if<CollectMessage>(&message)) {
      return Collect(learner, *order);
    } else if (const auto* group = std::get_if<GroupMessage>(&message)) {
      Join(*group);
    } else {
      return absl::DataLossError(
          "the learner sent a message that is not for actors");
    }
    return absl::OkStatus();
  }

  void Build(const JobMessage& job) {
    job_ = job;
    link_.Watch("building the job", job.start_timeout_s);
    KeepWarnings();
    SetKernelsEnabled(job.kernels);
    if (job.deterministic) UseDeterministicAlgorithms();
    at::set_num_threads(job.job.actor_threads);
    runner_ = std::make_unique<ShardRunner>(job.job, device_, [this] {
      link_.Progress();
      if (link_.ended()) throw std::runtime_error("the learner is gone");
    });
    link_.SendToAll(ReadyMessage{.build = ThisBuild(),
                                 .platform = ThisPlatform(device_),
                                 .device = device_.str()});
  }

  void Join(const GroupMessage& group) {
    invited_ = true;
    group_ =
        OrThrow(Group::Join({.rank = group.rank,
                             .size = group.size,
                             .store = group.store,
                             .interface = group.interface,
                             .device = group.on_cuda ? device_ : at::kCPU,
                             .timeout_s = job_.timeout_s,
                             .start_timeout_s = job_.start_timeout_s,
                             .cancelled = [this] { return link_.ended(); }}));
  }

  TensorDict Fetch(ConnectionId learner, int64_t version) {
    TORCH_CHECK(group_ != nullptr, "the learner sent no weights");
    link_.Send(learner, FetchMessage{version});
    return OrThrow(group_->Receive(0));
  }

  absl::Status Collect(ConnectionId learner, const CollectMessage& order) {
    TensorDict data;
    try {
      if (order.place) {
        link_.Watch(absl::StrCat("building shard ", order.shard),
                    job_.start_timeout_s);
        link_.Send(learner, StartedMessage{order.shard}, /*wait=*/true);
        runner_->Place(order.shard, order.snapshot);
      }
      link_.Watch(absl::StrCat("in a step of shard ", order.shard),
                  job_.step_timeout_s);
      // Not copied: the shard's next unroll is ordered only once this one has
      // arrived.
      data = Transpose(
          runner_->Collect(order.shard, order.unroll, weights_[learner]), 0, 1);
      link_.Send(learner,
                 UnrollMessage{.shard = order.shard,
                               .unroll = order.unroll,
                               .data = group_ == nullptr ? std::optional(data)
                                                         : std::nullopt,
                               .snapshot = runner_->Save(order.shard),
                               .notes = runner_->TakeNotes(order.shard)});
    } catch (...) {
      runner_->Release(order.shard);
      link_.Send(learner,
                 FailureMessage{.shard = order.shard,
                                .reason = std::string(
                                    StatusOfCurrentException().message())});
      return absl::OkStatus();
    }
    link_.Unwatch();
    return group_ == nullptr ? absl::OkStatus() : group_->Send(data, 0);
  }

  at::Device device_;
  LearnerLink link_;
  JobMessage job_;
  std::map<ConnectionId, TensorDict> weights_;
  std::unique_ptr<ShardRunner> runner_;
  bool invited_ = false;
  std::unique_ptr<Group> group_;
};

}  // namespace

absl::Status ServeLearners(const LinkSettings& settings, at::Device device,
                           const std::function<void()>& on_joined) {
  return Session(settings, device).Run(on_joined);
}

}  // namespace tandem::internal
