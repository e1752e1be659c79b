#include "tandem/trainers/records/time_use.h"

#include "absl/strings/str_format.h"

namespace tandem::internal {

std::optional<std::string> IdleHint(const TimeUse& time, const Topology& run) {
  if (!(time.total_s() > 0)) return std::nullopt;
  const auto percent = [&](double seconds) {
    return 100 * seconds / time.total_s();
  };
  const double waiting = percent(time.wait_s);
  if (percent(time.evaluate_s) > 25) {
    return absl::StrFormat(
        "Training waits for evaluations %.0f%% of the time. Set "
        "eval.background=true, or raise eval.every_frames.",
        percent(time.evaluate_s));
  }
  if (run.learners > 1 && percent(time.communicate_s) > 33) {
    return absl::StrFormat(
        "The learners wait for one another %.0f%% of the time. Use fewer of "
        "them, or larger minibatches.",
        percent(time.communicate_s));
  }
  if (!run.has_actors) {
    if (waiting < 50) return std::nullopt;
    return absl::StrFormat(
        "The learner collects by itself %.0f%% of the time. With idle cores, "
        "set actors.count.",
        waiting);
  }
  if (waiting > (run.overlaps ? 25 : 75)) {
    return absl::StrFormat(
        "The learner sits idle %.0f%% of the time, waiting for actors. With "
        "idle cores, raise actors.count, and env.shards to at least that.",
        waiting);
  }
  if (!run.overlaps && waiting > 25) {
    return absl::StrFormat(
        "The learner sits idle %.0f%% of the time, and the actors for the "
        "rest, since they take turns. With idle cores, schedule.lag=1 lets "
        "them overlap.",
        waiting);
  }
  if (run.overlaps && waiting > 5) return std::nullopt;
  return absl::StrFormat(
      "The actors sit idle, since the learner is busy %.0f%% of the time. "
      "Fewer would do; for speed, raise learners.threads or use a GPU.",
      100 - waiting);
}

}  // namespace tandem::internal
