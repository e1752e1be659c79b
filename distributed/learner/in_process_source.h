#ifndef TANDEM_DISTRIBUTED_LEARNER_IN_PROCESS_SOURCE_H_
#define TANDEM_DISTRIBUTED_LEARNER_IN_PROCESS_SOURCE_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "tandem/distributed/actor/shard_runner.h"
#include "tandem/distributed/learner/round_source.h"

namespace tandem::internal {

// Collects every shard in the thread that calls Next. In async mode it uses the
// newest weights.
class InProcessSource final : public RoundSource {
 public:
  InProcessSource(const Job& job, std::unique_ptr<ShardRunner> runner,
                  at::Device learner)
      : lag_(job.mode == ScheduleMode::kSync ? job.lag : 0),
        learner_(learner),
        runner_(std::move(runner)) {}

  absl::Status Start(const CollectorState& position) override;
  void Publish(const TensorDict& weights) override;
  absl::StatusOr<Unrolls> Next() override;
  absl::StatusOr<Evaluation> Evaluate(
      const TensorDict& weights, const EvaluationOptions& options) override {
    return runner_->Evaluate(weights, options);
  }
  ActorFacts Facts() override {
    return {runner_->general(), runner_->device().is_cpu()};
  }

 private:
  int64_t lag_;
  at::Device learner_;
  std::unique_ptr<ShardRunner> runner_;
  int64_t round_ = 0;
  std::vector<Scheduler::UnrollTask> orders_;
  // The last lag + 1 versions; the next round needs the first.
  std::deque<TensorDict> weights_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_IN_PROCESS_SOURCE_H_
