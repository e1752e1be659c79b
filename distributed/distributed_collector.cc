#include "tandem/distributed/distributed_collector.h"

#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/memory.h"
#include "tandem/base/status.h"
#include "tandem/distributed/actor_hub.h"
#include "tandem/distributed/in_process_source.h"
#include "tandem/distributed/shard_runner.h"
#include "tandem/tensordict/codec.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/same_layout.h"

namespace tandem {
namespace {

constexpr int64_t kMib = int64_t{1} << 20;

template <typename T>
void CheckRange(const char* name, T value, T least, T most) {
  if (!(value >= least && value <= most)) {
    throw ArgError(absl::StrCat(name, " must be from ", least, " to ", most,
                                ", not ", value));
  }
}

void CheckRanges(const Job& job, const ActorOptions& actors) {
  CheckRange<int64_t>("shards", job.shards, 1, Job::kMaxShards);
  CheckRange<int64_t>("envs_per_shard", job.envs_per_shard, 1,
                      Job::kMaxEnvsPerShard);
  CheckRange<int64_t>("unroll_length", job.unroll_length, 1,
                      Job::kMaxUnrollLength);
  CheckRange<int64_t>("env_workers", job.env_workers, 0, job.envs_per_shard);
  CheckRange<int64_t>("lag", job.lag, 0, Job::kMaxLag);
  CheckRange("actor_threads", job.actor_threads, 1, Job::kMaxThreads);
  CheckRange("the actors' count", actors.count, 0, ActorOptions::kMaxCount);
  for (const double seconds :
       {actors.timeout_s, actors.start_timeout_s, actors.step_timeout_s}) {
    CheckRange("a timeout", seconds, ActorOptions::kMinTimeoutSeconds,
               ActorOptions::kMaxTimeoutSeconds);
  }
}

// The limits hold without actors too, so that a job never works with only some
// counts of them.
void CheckSizes(const Job& job, int64_t unroll_bytes, int64_t weights_bytes) {
  // Leaves room for names and padding.
  constexpr int64_t kMaxBytes = internal::kMaxPayload - kMib;
  if (unroll_bytes > kMaxBytes) {
    throw ArgError(absl::StrCat(
        "one shard's unroll would take ", unroll_bytes / kMib,
        " MiB, and the limit is ", kMaxBytes / kMib,
        "; use more shards of fewer environments, or a shorter unroll"));
  }
  if (weights_bytes > kMaxBytes) {
    throw ArgError(absl::StrCat("the policy's weights take ",
                                weights_bytes / kMib, " MiB, and the limit is ",
                                kMaxBytes / kMib));
  }
  // The rounds under way, and the one that the caller holds.
  const int64_t needed = unroll_bytes * job.shards * (job.lag + 2);
  const int64_t memory = internal::PhysicalMemory();
  if (needed > memory) {
    throw ArgError(
        absl::StrCat("the rounds held at one time would take ", needed / kMib,
                     " MiB, and this machine has ", memory / kMib,
                     "; use fewer environments or a shorter unroll"));
  }
}

// Copies of the result share one `cancelled`, and stay true once it has been.
std::function<bool()> Latched(std::function<bool()> cancelled) {
  const auto latch = std::make_shared<std::function<bool()>>(
      [cancelled = std::move(cancelled), seen = false]() mutable {
        seen = seen || (cancelled && cancelled());
        return seen;
      });
  return [latch] { return (*latch)(); };
}

}  // namespace

DistributedCollector::DistributedCollector() = default;

DistributedCollector::~DistributedCollector() { Stop(); }

absl::StatusOr<std::unique_ptr<DistributedCollector>>
DistributedCollector::Create(const Job& job, const ActorOptions& actors) {
  return internal::Catching(
      [&]() -> absl::StatusOr<std::unique_ptr<DistributedCollector>> {
        CheckRanges(job, actors);
        TANDEM_ASSIGN_OR_RETURN(
            const auto wanted, internal::Address::ParseLoopback(actors.listen));
        ActorOptions options = actors;
        options.cancelled = Latched(actors.cancelled);
        auto runner = std::make_unique<internal::ShardRunner>(
            job, [cancelled = options.cancelled] {
              if (cancelled()) throw std::runtime_error("cancelled");
            });
        std::unique_ptr<DistributedCollector> collector(
            new DistributedCollector());
        collector->cancelled_ = options.cancelled;
        collector->weights_layout_ = runner->weights_layout();
        CheckSizes(job, internal::DataBytes(runner->unroll_layout()),
                   internal::DataBytes(collector->weights_layout_));

        if (actors.count == 0 && !actors.remote_only) {
          collector->source_ = std::make_unique<internal::InProcessSource>(
              job, std::move(runner));
        } else {
          auto hub = std::make_unique<internal::ActorHub>(
              job, std::move(options), runner->unroll_layout());
          TANDEM_ASSIGN_OR_RETURN(const auto address, hub->Listen(wanted));
          collector->address_ = address.ToString();
          collector->source_ = std::move(hub);
        }
        return collector;
      });
}

absl::Status DistributedCollector::Start() {
  return Attempt([this] {
    return std::exchange(started_, true) ? absl::OkStatus() : source_->Start();
  });
}

absl::Status DistributedCollector::Publish(const TensorDict& weights) {
  TANDEM_RETURN_IF_ERROR(Start());
  if (versions_ > rounds_) {
    return absl::FailedPreconditionError(
        "weights were already published for this round; call Next first");
  }
  try {
    internal::CheckSameLayout(weights, weights_layout_,
                              "these are not the Weights of the job's policy");
  } catch (...) {
    return absl::InvalidArgumentError(
        internal::StatusOfCurrentException().message());
  }
  return Attempt([&] {
    source_->Publish(weights);
    ++versions_;
    return absl::OkStatus();
  });
}

absl::StatusOr<TensorDict> DistributedCollector::Next() {
  if (failure_.ok() && versions_ == 0)
    return absl::FailedPreconditionError("call Publish before the first Next");
  TensorDict rollout;
  TANDEM_RETURN_IF_ERROR(Attempt([&]() -> absl::Status {
    if (versions_ == rounds_) {
      source_->Publish(std::nullopt);
      ++versions_;
    }
    TANDEM_ASSIGN_OR_RETURN(internal::Round round, source_->Next());
    ++rounds_;
    restarted_shards_ = std::move(round.restarted_shards);
    rollout = Cat(round.unrolls).Apply([](const at::Tensor& leaf) {
      return leaf.contiguous();
    });
    return absl::OkStatus();
  }));
  return rollout;
}

void DistributedCollector::Stop(const absl::Status& reason) {
  failure_.Update(reason);
  if (source_ != nullptr) source_->Stop(failure_);
  source_.reset();
  failure_.Update(
      absl::FailedPreconditionError("the collector has been stopped"));
}

absl::Status DistributedCollector::Attempt(
    const std::function<absl::Status()>& step) {
  if (!failure_.ok()) return failure_;
  failure_ = internal::Catching(step);
  if (cancelled_()) failure_ = internal::Cancelled();
  return failure_;
}

}  // namespace tandem
