#include "tandem/distributed/distributed_collector.h"

#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/base/status.h"
#include "tandem/distributed/actor/shard_runner.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/collective/monitor.h"
#include "tandem/distributed/collective/texts.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/learner/actor_hub.h"
#include "tandem/distributed/learner/in_process_source.h"
#include "tandem/distributed/learner/job_limits.h"
#include "tandem/distributed/wire/env_changes.h"
#include "tandem/distributed/wire/opponent_pool.h"
#include "tandem/envs/core/warnings.h"
#include "tandem/envs/rollouts/info_means.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tensordict/value_ops.h"

namespace tandem {

using internal::Catching;

struct DistributedCollector::State {
  State(Job given, const ActorOptions& actors, const LearnerOptions& learner)
      : job(std::move(given)),
        on_event(actors.on_event),
        asked_to_stop(actors.cancelled),
        group(learner.group == nullptr ? alone : *learner.group) {}

  void Build(ActorOptions actors, const LearnerOptions& learner) {
    internal::CheckRanges(job, actors, group.size());
    const bool in_process = actors.count == 0 && !actors.remote_only;
    const int local_rank = group.options().local_rank;
    // Bad options are refused even if nothing listens.
    const internal::Admission checked(actors, local_rank);
    if (!actors.remote_only)
      actors.devices = internal::EachDevice(actors.devices);
    device = internal::FindDevice(learner.device.str());
    actors.cancelled = [this] { return IsCancelled(); };

    const at::Device acting =
        in_process ? internal::FindDevice(
                         actors.devices[local_rank % actors.devices.size()])
                   : at::kCPU;
    std::optional<internal::EnvDescription> description;
    if (!in_process && learner.description != nullptr)
      description = learner.description->OnHost();
    auto runner = std::make_unique<internal::ShardRunner>(
        job, acting,
        [this] {
          if (IsCancelled()) throw std::runtime_error("cancelled");
        },
        description ? &*description : nullptr);
    weights_layout = runner->weights_layout();
    by_nccl = !in_process && device.is_cuda() &&
              actors.transport == ActorTransport::kCollective;
    weights_stay = device.is_cpu() || by_nccl || !acting.is_cpu();
    const internal::IndexRange own =
        internal::ShardsOfRank(group.rank(), group.size(), job.shards);
    // The last learner on each machine checks for all of them there.
    internal::CheckSizes(job, own.count * (local_rank + 1),
                         internal::DataBytes(runner->unroll_layout()),
                         internal::DataBytes(weights_layout));
    position.first_shard = own.first;
    position.shards.resize(own.count);
    if (in_process) {
      source = std::make_unique<internal::InProcessSource>(
          job, std::move(runner), device);
    } else {
      auto made = std::make_unique<internal::ActorHub>(
          job, std::move(actors), group, runner->unroll_layout(), device);
      address = made->address();
      hub = made.get();
      source = std::move(made);
    }
  }

  void CheckWeights(const TensorDict& given, const char* complaint) const {
    internal::CheckSameLayout(
        given.Contains(internal::kLeague) ||
                given.Contains(internal::kEnvChanges)
            ? Exclude(given, {internal::kLeague, internal::kPool,
                              internal::kEnvChanges})
            : given,
        weights_layout, complaint);
  }

  // With one wait for a device at most, and without any pool.
  TensorDict CopyToSend(const TensorDict& given) const {
    const TensorDict plain = internal::WithoutPool(given).Apply(
        [](const at::Tensor& leaf) { return leaf.tensor_data(); });
    TensorDict copy =
        (weights_stay ? plain : internal::SentTo(plain, at::kCPU)).Clone();
    // They are sent from another stream.
    if (by_nccl) internal::AwaitDevice(device);
    return copy;
  }

  absl::Status ExchangeAddresses() {
    TANDEM_ASSIGN_OR_RETURN(std::vector<std::string> others,
                            internal::AllGatherTexts(group, address));
    std::set<std::string> seen;
    for (const std::string& text : others) {
      if (text.empty() || seen.insert(text).second ||
          internal::OrThrow(internal::Address::Parse(text)).IsLoopback()) {
        continue;
      }
      return absl::InvalidArgumentError(absl::StrCat(
          "two learners tell actors to dial ", text,
          "; leave actors.advertise out, or give each machine its own"));
    }
    others.erase(others.begin() + group.rank());
    std::erase(others, "");
    if (hub != nullptr) hub->SetOthers(std::move(others));
    return absl::OkStatus();
  }

  // Stays true once it has been.
  bool IsCancelled() {
    const internal::Monitor* monitor = internal::MonitorOf(group);
    cancelled = cancelled || (asked_to_stop && asked_to_stop()) ||
                (monitor != nullptr && monitor->interrupted());
    return cancelled;
  }

  // Runs `step` unless there has been a failure, and remembers that of any
  // learner.
  absl::Status AttemptTogether(c10::function_ref<absl::Status()> step) {
    if (!failure.ok()) return failure;
    absl::Status own = Catching(step);
    // An error after a cancellation is taken for its consequence.
    if (cancelled || (own.ok() && IsCancelled())) own = internal::Cancelled();
    // The others may be waiting for actors.
    internal::Monitor* monitor = internal::MonitorOf(group);
    if (!own.ok() && monitor != nullptr) monitor->Interrupt();
    failure = group.Agree(own);
    return failure;
  }

  TensorDict Consume(const internal::Unrolls& round) {
    std::vector<TensorDict> parts;
    origins.clear();
    info.clear();
    bytes = 0;
    for (const internal::Unroll& unroll : round) {
      parts.push_back(unroll.data.Finish());
      origins.push_back({.shard = unroll.order.shard,
                         .lag = position.rounds - unroll.order.version,
                         .restarted = unroll.is_restart()});
      info.push_back(unroll.notes.info);
      bytes += unroll.notes.bytes;
      std::ranges::for_each(unroll.notes.warnings, internal::WarnOnce);
      for (const std::string& reason : unroll.notes.not_captured) {
        if (not_captured.insert(reason).second && on_event)
          on_event({.name = "capture_failed", .fields = {{"reason", reason}}});
      }
    }
    return Contiguous(Cat(parts));
  }

  void MoveOn(const internal::Unrolls& round) {
    for (const internal::Unroll& unroll : round) {
      const internal::Scheduler::UnrollTask& order = unroll.order;
      position.shards[order.shard - position.first_shard] = {
          .unrolls = order.unroll + 1, .snapshot = unroll.snapshot};
      if (unroll.is_restart() && on_event &&
          (order.restart || unroll.notes.restarted != internal::kNextStage)) {
        on_event(
            {.name = "shard_restarted",
             .fields = {{"shard", order.shard},
                        {"unroll", order.unroll},
                        {"reason", order.restart ? "it has no snapshot"
                                                 : unroll.notes.restarted}}});
      }
    }
    ++position.rounds;
    position.weights.push_back(weights);
    if (std::ssize(position.weights) > internal::LagOf(job))
      position.weights.pop_front();
    published = false;
  }

  Job job;
  std::function<void(const Event&)> on_event;
  std::function<bool()> asked_to_stop;
  Group alone;
  Group& group;
  at::Device device = at::kCPU;
  bool by_nccl = false;
  bool weights_stay = false;  // On their device, when they are published.
  TensorDict weights_layout;
  std::string address;

  internal::CollectorState position;
  std::vector<UnrollOrigin> origins;
  std::vector<internal::InfoMeans> info;
  int64_t bytes = 0;
  std::set<std::string> not_captured;
  TensorDict weights;  // The last that were published.
  bool has_weights = false;
  bool published = false;  // For the coming round.
  bool started = false;
  bool cancelled = false;
  absl::Status failure;

  std::unique_ptr<internal::RoundSource> source;
  internal::ActorHub* hub = nullptr;  // The same, if it is one.
};

DistributedCollector::DistributedCollector(std::unique_ptr<State> state)
    : state_(std::move(state)) {}

DistributedCollector::~DistributedCollector() { Stop(); }

absl::StatusOr<std::unique_ptr<DistributedCollector>>
DistributedCollector::Create(const Job& job, const ActorOptions& actors,
                             const LearnerOptions& learner) {
  return Catching(
      [&]() -> absl::StatusOr<std::unique_ptr<DistributedCollector>> {
        auto state = std::make_unique<State>(job, actors, learner);
        TANDEM_RETURN_IF_ERROR(state->group.Agree(
            Catching([&] { state->Build(actors, learner); })));
        TANDEM_RETURN_IF_ERROR(state->ExchangeAddresses());
        return std::unique_ptr<DistributedCollector>(
            new DistributedCollector(std::move(state)));
      });
}

const std::string& DistributedCollector::address() const {
  return state_->address;
}

const std::vector<UnrollOrigin>& DistributedCollector::origins() const {
  return state_->origins;
}

absl::Status DistributedCollector::Start() {
  if (std::exchange(state_->started, true)) return state_->failure;
  return state_->AttemptTogether(
      [this] { return state_->source->Start(state_->position); });
}

absl::Status DistributedCollector::Publish(const TensorDict& weights) {
  TANDEM_RETURN_IF_ERROR(Start());
  if (state_->published) {
    return absl::FailedPreconditionError(
        "weights were already published for this round; call Next first");
  }
  try {
    state_->CheckWeights(weights,
                         "these are not the Weights of the job's policy");
    state_->weights = state_->CopyToSend(weights);
    // Nobody writes to its tensors.
    if (weights.Contains(internal::kPool))
      state_->weights.Set(internal::kPool, weights.GetNested(internal::kPool));
    state_->source->Publish(state_->weights);
  } catch (...) {
    return absl::InvalidArgumentError(
        internal::StatusOfCurrentException().message());
  }
  state_->published = state_->has_weights = true;
  return absl::OkStatus();
}

absl::StatusOr<TensorDict> DistributedCollector::Next() {
  State& state = *state_;
  if (state.failure.ok() && !state.has_weights)
    return absl::FailedPreconditionError("call Publish before the first Next");
  internal::Unrolls round;
  TensorDict rollout;
  TANDEM_RETURN_IF_ERROR(state.AttemptTogether([&]() -> absl::Status {
    if (!state.published) state.source->Publish(state.weights);
    TANDEM_ASSIGN_OR_RETURN(round, state.source->Next());
    rollout = state.Consume(round);
    return absl::OkStatus();
  }));
  state.MoveOn(round);
  return rollout;
}

internal::ActorFacts internal::FactsOf(const DistributedCollector& collector) {
  return collector.state_->source->Facts();
}

absl::StatusOr<internal::Evaluation> internal::EvaluateOnActor(
    DistributedCollector& collector, const TensorDict& weights,
    const EvaluationOptions& options) {
  DistributedCollector::State& state = *collector.state_;
  TANDEM_RETURN_IF_ERROR(state.failure);
  absl::StatusOr<Evaluation> result = Catching([&] {
    return state.source->Evaluate(state.CopyToSend(weights), options);
  });
  if (!result.ok() && state.cancelled) return Cancelled();
  return result;
}

const std::vector<internal::InfoMeans>& internal::InfoOfRound(
    const DistributedCollector& collector) {
  return collector.state_->info;
}

int64_t internal::BytesOfRound(const DistributedCollector& collector) {
  return collector.state_->bytes;
}

absl::StatusOr<TensorDict> DistributedCollector::Save() const {
  return Catching([this]() -> absl::StatusOr<TensorDict> {
    return internal::SavePosition(state_->position, state_->job);
  });
}

absl::Status DistributedCollector::Load(const std::vector<TensorDict>& parts) {
  if (state_->started)
    return absl::FailedPreconditionError("Load must precede Start and Publish");
  try {
    internal::CollectorState& position = state_->position;
    internal::CollectorState loaded = internal::LoadPosition(
        parts, state_->job,
        {position.first_shard, std::ssize(position.shards)});
    for (const TensorDict& weights : loaded.weights)
      state_->CheckWeights(weights, "it is of another policy");
    position = std::move(loaded);
    return absl::OkStatus();
  } catch (...) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot load the collector's state: ",
                     internal::StatusOfCurrentException().message()));
  }
}

void DistributedCollector::Stop(const absl::Status& reason) {
  state_->failure.Update(reason);
  if (state_->source != nullptr) state_->source->Stop(state_->failure);
  state_->hub = nullptr;
  state_->source.reset();
  state_->failure.Update(
      absl::FailedPreconditionError("the collector has been stopped"));
}

}  // namespace tandem
