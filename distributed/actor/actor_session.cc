#include "tandem/distributed/actor/actor_session.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/DeviceGuard.h>
#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/base/status.h"
#include "tandem/distributed/actor/interleave.h"
#include "tandem/distributed/actor/shard_runner.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/device/switches.h"
#include "tandem/distributed/wire/identity.h"
#include "tandem/distributed/wire/opponent_pool.h"
#include "tandem/distributed/wire/packing.h"
#include "tandem/envs/core/warnings.h"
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
      } else if (std::holds_alternative<JobMessage>(arrival->message) &&
                 !job_.describe) {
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
      Take(learner, *weights);
    } else if (const auto* opponent = std::get_if<OpponentMessage>(&message)) {
      pools_[learner][opponent->id] = opponent->weights.value_or(TensorDict());
    } else if (const auto* release = std::get_if<ReleaseMessage>(&message)) {
      runner_->Release(release->shard);
    } else if (const auto* order = std::get_if<CollectMessage>(&message)) {
      Collect(learner, *order);
    } else if (const auto* trial = std::get_if<EvaluateMessage>(&message)) {
      Evaluate(learner, *trial);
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
    SetSwitches(job.switches);
    at::globalContext().setAllowTF32CuBLAS(job.tf32_in_cublas);
    at::globalContext().setAllowTF32CuDNN(job.tf32_in_cudnn);

    at::set_num_threads(job.job.actor_threads);
    if (job.describe) {
      link_.SendToAll(DescriptionMessage{
          BuildFor(job.job), EnvDescription::Of(job.job).ToBytes(job.job)});
      return;
    }
    runner_ = std::make_unique<ShardRunner>(job.job, device_, [this] {
      link_.Progress();
      if (link_.ended()) throw std::runtime_error("the learner is gone");
    });
    // Two on one GPU share its generator, and may be captured together.
    const bool apart = !device_.is_cpu() && runner_->simulator() != device_ &&
                       !runner_->simulator().is_cpu();
    link_.SendToAll(ReadyMessage{
        .build = BuildFor(job.job),
        .platform =
            ThisPlatform(device_) + (apart ? ", apart from its simulator" : ""),
        .device = device_.str(),
        .uuid = UuidOf(device_),
        .general = runner_->general()});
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

  void Take(ConnectionId learner, const WeightsMessage& message) {
    TensorDict& weights = weights_[learner] =
        message.weights ? *message.weights : Fetch(learner, message.version);
    KeepOnly(message.pool, pools_[learner]);
    for (const auto& [id, opponent] : pools_[learner])
      weights.Set({kPool, id}, opponent);
  }

  TensorDict Fetch(ConnectionId learner, int64_t version) {
    TORCH_CHECK(group_ != nullptr, "the learner sent no weights");
    link_.Send(learner, FetchMessage{version});
    return OrThrow(group_->Receive(0));
  }

  // A shard that is being placed runs alone, so that a crash counts against it.
  void Collect(ConnectionId learner, const CollectMessage& first) {
    std::optional<CollectMessage> waiting = first;
    const auto begin = [&](bool idle) {
      std::optional<CollectMessage> order = std::exchange(waiting, {});
      if (!order && !idle && !first.place) order = link_.TakeCollect(learner);
      if (order && !Attempt(learner, *order, [&] { Begin(learner, *order); }))
        order.reset();
      return order;
    };
    Interleave<CollectMessage>(
        runner_->overlap(), begin,
        [&](const CollectMessage& order) { return TakeTurn(learner, order); });
  }

  void Begin(ConnectionId learner, const CollectMessage& order) {
    const TensorDict& weights = weights_[learner];
    if (order.place || runner_->IsOutdated(order.shard, weights)) {
      link_.Watch(absl::StrCat("building shard ", order.shard),
                  job_.start_timeout_s);
    } else {
      WatchSteps(order);
    }
    if (order.place) {
      link_.Send(learner, StartedMessage{order.shard}, /*wait=*/true);
      runner_->Place(order.shard, order.snapshot, weights);
    }
    runner_->Begin(order.shard, order.unroll, weights);
  }

  void WatchSteps(const CollectMessage& order) {
    link_.Watch(absl::StrCat("in a step of shard ", order.shard),
                job_.step_timeout_s);
  }

  // Returns whether the unroll has further steps.
  bool TakeTurn(ConnectionId learner, const CollectMessage& order) {
    WatchSteps(order);
    std::optional<TensorDict> data;
    const bool sound = Attempt(learner, order, [&] {
      data = runner_->Advance(order.shard);
      if (!data) return;
      // Not copied if it is on the host: the shard's next unroll is ordered
      // only once this one has arrived.
      data = Transpose(*data, 0, 1);
      UnrollMessage unroll = {.shard = order.shard,
                              .unroll = order.unroll,
                              .snapshot = runner_->Save(order.shard),
                              .notes = runner_->TakeNotes(order.shard)};
      if (unroll.snapshot) unroll.snapshot = PackSnapshot(*unroll.snapshot);
      if (group_ == nullptr) {
        const Folded packed = Pack(SentTo(*data, at::kCPU));
        unroll.data = packed.rows;
        if (!packed.chunks.Keys().empty()) unroll.chunks = packed.chunks;
      }
      link_.Send(learner, unroll);
    });
    if (sound && data && group_ != nullptr) {
      link_.Unwatch();
      OrThrow(group_->Send(*data, 0));
    }
    return sound && !data;
  }

  // Whether `work` succeeds. If not, the shard is given up.
  bool Attempt(ConnectionId learner, const CollectMessage& order,
               c10::function_ref<void()> work) {
    try {
      work();
      return true;
    } catch (...) {
      const std::string reason(StatusOfCurrentException().message());
      link_.Send(learner,
                 FailureMessage{.shard = order.shard, .reason = reason});
      LeaveIfDeviceFailed();
      runner_->Release(order.shard);
      return false;
    }
  }

  // After a fault in a CUDA kernel, nothing works again in this process.
  void LeaveIfDeviceFailed() {
    const absl::Status status = Catching([this] {
      AwaitDevice(device_);
      AwaitDevice(job_.job.env_device);
    });
    if (status.ok()) return;
    const std::string why =
        absl::StrCat("its device has failed: ", status.message());
    link_.Leave(absl::InternalError(why), why);
    // Freeing pinned memory would now throw in a destructor.
    [[maybe_unused]] static const ShardRunner* const kept = runner_.release();
    throw std::runtime_error(why);
  }

  void Evaluate(ConnectionId learner, const EvaluateMessage& order) {
    link_.Watch("evaluating",
                std::max(job_.start_timeout_s, job_.step_timeout_s));
    EvaluationMessage answer;
    try {
      answer.result = runner_->Evaluate(order.weights.value_or(TensorDict()),
                                        {.episodes = order.episodes,
                                         .max_steps = order.max_steps,
                                         .sample = order.sample,
                                         .env_args = order.env_args.Given()});
    } catch (...) {
      answer.error = StatusOfCurrentException().message();
      LeaveIfDeviceFailed();
    }
    link_.Send(learner, answer);
  }

  at::Device device_;
  LearnerLink link_;
  JobMessage job_;
  std::map<ConnectionId, TensorDict> weights_;
  std::map<ConnectionId, std::map<std::string, TensorDict>> pools_;
  std::unique_ptr<ShardRunner> runner_;
  bool invited_ = false;
  std::unique_ptr<Group> group_;
};

}  // namespace

absl::Status ServeLearners(const LinkSettings& settings, at::Device device,
                           const std::function<void()>& on_joined) {
  const c10::DeviceGuard on_device(device);
  return Session(settings, device).Run(on_joined);
}

}  // namespace tandem::internal
