#include "tandem/tests/distributed/collection.h"

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "tandem/base/rng.h"
#include "tandem/base/status.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/join.h"

namespace tandem::test {

Job SmallJob(std::string env_id, Args env_args) {
  Job job = {.seed = 5,
             .env_id = std::move(env_id),
             .env_args = std::move(env_args),
             .shards = 4,
             .envs_per_shard = 3,
             .unroll_length = 10};
  job.model_args.SetIntegers("hidden", {7, 13});
  return job;
}

TensorDict WeightsFor(const Job& job, int64_t round) {
  const Model model =
      MakeModel(job.model_id, internal::MakeShardEnv(job).env->specs(),
                job.model_args, Rng(round));
  return Weights(*model.policy).Apply([](const at::Tensor& leaf) {
    return leaf.detach().mul(8);
  });
}

Collection::Collection(Job job, ActorOptions actors,
                       const LearnerOptions& learner)
    : job_(std::move(job)) {
  actors.on_event = [this](const Event& event) {
    const std::scoped_lock lock(mutex_);
    events_.push_back(event);
  };
  collector_ = DistributedCollector::Create(job_, actors, learner).value();
}

absl::StatusOr<TensorDict> Collection::Rounds(int count) {
  std::vector<TensorDict> rounds;
  for (int i = 0; i < count; ++i) {
    TANDEM_RETURN_IF_ERROR(collector_->Publish(WeightsFor(job_, round_++)));
    TANDEM_ASSIGN_OR_RETURN(rounds.emplace_back(), collector_->Next());
  }
  return Cat(rounds, 1);
}

template <typename T>
std::vector<T> Collection::Values(std::string_view event,
                                  std::string_view field) const {
  const std::scoped_lock lock(mutex_);
  std::vector<T> values;
  for (const Event& seen : events_) {
    for (const auto& [name, value] : seen.fields) {
      if (seen.name == event && name == field)
        values.push_back(std::get<T>(value));
    }
  }
  return values;
}

std::vector<int64_t> Collection::Numbers(std::string_view event,
                                         std::string_view field) const {
  return Values<int64_t>(event, field);
}

std::vector<std::string> Collection::Reasons(std::string_view event) const {
  return Values<std::string>(event, "reason");
}

}  // namespace tandem::test
