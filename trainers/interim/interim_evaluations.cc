#include "tandem/trainers/interim/interim_evaluations.h"

#include <utility>

#include "tandem/accelerator/transfer.h"
#include "tandem/base/process/stop_signal.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/trainers/records/evaluation_text.h"

namespace tandem::internal {

InterimEvaluations::InterimEvaluations(const Args& config,
                                       const EvaluationSettings& settings,
                                       BestPolicy best, RunLog& log, Play play)
    : settings_(settings),
      best_(std::move(best)),
      log_(log),
      play_(std::move(play)),
      process_(config) {}

void InterimEvaluations::Begin(int64_t frames, const TensorDict& weights) {
  if (!settings_.in_background) {
    Accept(frames, play_(Watched(settings_.interim, log_.progress())), weights);
    return;
  }
  AwaitAtMost(kMaxWaiting);
  waiting_.push_back({frames, HostCopy(weights)});
  if (waiting_.size() == 1) process_.Start(waiting_.front().weights);
}

void InterimEvaluations::Poll(double seconds) {
  if (waiting_.empty()) return;
  const std::optional<absl::StatusOr<Evaluation>> result =
      process_.Await(seconds);
  if (!result) return;
  Accept(waiting_.front().frames, *result, waiting_.front().weights);
  waiting_.pop_front();
  if (!waiting_.empty()) process_.Start(waiting_.front().weights);
}

void InterimEvaluations::AwaitAtMost(size_t waiting) {
  if (waiting_.size() > waiting)
    log_.progress().Doing("waiting for evaluations in the background");
  while (waiting_.size() > waiting && ReceivedSignal() == 0) Poll(0.1);
}

std::optional<RunLog::Score> InterimEvaluations::Take() {
  Poll(0);
  if (results_.empty()) return std::nullopt;
  RunLog::Score oldest = std::move(results_.front());
  results_.pop_front();
  return oldest;
}

void InterimEvaluations::Accept(int64_t frames,
                                const absl::StatusOr<Evaluation>& result,
                                const TensorDict& weights) {
  if (result.ok()) {
    OfferAsBest(results_.emplace_back(frames, *result), weights);
  } else if (!absl::IsCancelled(result.status()) && ReceivedSignal() == 0) {
    log_.OnEvent(
        {.name = "evaluation_failed",
         .fields = {{"reason", std::string(result.status().message())}}});
  }
}

void InterimEvaluations::OfferAsBest(const RunLog::Score& score,
                                     const TensorDict& weights) {
  try {
    if (best_.Offer(score, weights)) {
      log_.OnEvent(
          {.name = "best_policy", .fields = {{"frames", score.frames}}});
    }
  } catch (...) {
    if (!std::exchange(has_warned_, true)) {
      log_.Warn("best_policy_failed",
                "cannot keep the best policy: " +
                    std::string(StatusOfCurrentException().message()));
    }
  }
}

std::optional<int64_t> InterimEvaluations::Finish(const RunLog::Score& last,
                                                  const TensorDict& weights) {
  AwaitAtMost(0);
  if (!waiting_.empty()) OrThrow(absl::CancelledError("interrupted"));
  while (const std::optional<RunLog::Score> score = Take())
    OrThrow(log_.OnScore(*score));
  if (settings_.every_frames > 0 || best_.frames()) OfferAsBest(last, weights);
  return best_.frames();
}

}  // namespace tandem::internal
