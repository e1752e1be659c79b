#include "tandem/distributed/actor.h"

#include <ATen/Parallel.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/heap.h"
#include "tandem/base/status.h"
#include "tandem/distributed/learner_link.h"
#include "tandem/distributed/shard_runner.h"
#include "tandem/kernels/switch.h"

namespace tandem::internal {
namespace {

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data()
                                                        : "unknown";
}

class Actor {
 public:
  explicit Actor(const ActorSettings& settings)
      : settings_(settings),
        link_(settings.learner, settings.patience_s,
              {.pid = getpid(),
               .host = HostName(),
               .spawned = settings.spawned,
               .platform = ThisPlatform()}) {}

  absl::Status Run() {
    while (const std::optional<Message> message = link_.Receive()) {
      const absl::Status status = Catching([&] { return Handle(*message); });
      if (status.ok()) continue;
      link_.Send(GoodbyeMessage{std::string(status.message())}, /*wait=*/true);
      return absl::FailedPreconditionError(
          absl::StrCat("cannot do the job: ", status.message()));
    }
    return link_.outcome();
  }

 private:
  absl::Status Handle(const Message& message) {
    if (const auto* job = std::get_if<JobMessage>(&message)) {
      Join(*job);
    } else if (runner_ == nullptr) {
      return absl::DataLossError("the learner did not begin with the job");
    } else if (const auto* weights = std::get_if<WeightsMessage>(&message)) {
      weights_ = weights->weights;
    } else if (const auto* release = std::get_if<ReleaseMessage>(&message)) {
      runner_->Release(release->shard);
    } else if (const auto* order = std::get_if<CollectMessage>(&message)) {
      Collect(*order);
    } else {
      return absl::DataLossError(
          "the learner sent a message that is not for actors");
    }
    return absl::OkStatus();
  }

  void Join(const JobMessage& job) {
    job_ = job;
    link_.Watch("building the job", job.start_timeout_s);
    SetKernelsEnabled(job.kernels);
    at::set_num_threads(job.job.actor_threads);
    runner_ = std::make_unique<ShardRunner>(job.job, [this] {
      link_.Progress();
      if (link_.ended()) throw std::runtime_error("the learner is gone");
    });
    link_.Send(ReadyMessage{});
    if (settings_.on_joined) settings_.on_joined();
  }

  void Collect(const CollectMessage& order) {
    try {
      if (order.place) {
        link_.Watch(absl::StrCat("building shard ", order.shard),
                    job_.start_timeout_s);
        link_.Send(StartedMessage{order.shard}, /*wait=*/true);
        runner_->Place(order.shard, order.snapshot);
      }
      link_.Watch(absl::StrCat("in a step of shard ", order.shard),
                  job_.step_timeout_s);
      const TensorDict data =
          runner_->Collect(order.shard, order.unroll, weights_);
      link_.Send(UnrollMessage{.shard = order.shard,
                               .unroll = order.unroll,
                               .data = data,
                               .snapshot = runner_->Save(order.shard)});
    } catch (...) {
      runner_->Release(order.shard);
      link_.Send(FailureMessage{
          .shard = order.shard,
          .reason = std::string(StatusOfCurrentException().message())});
    }
  }

  const ActorSettings& settings_;
  LearnerLink link_;
  JobMessage job_;
  TensorDict weights_;
  std::unique_ptr<ShardRunner> runner_;
};

}  // namespace

absl::Status RunActor(const ActorSettings& settings) {
  KeepFreedMemory();
  return Catching([&] { return Actor(settings).Run(); });
}

}  // namespace tandem::internal
