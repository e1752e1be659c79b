#include "tandem/trainers/records/evaluation_text.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"

namespace tandem::internal {

Record ReturnsOf(const Evaluation& evaluation) {
  const SampleMean& returns = evaluation.returns;
  return {{"eval_return_mean", returns.mean},
          {"eval_return_std", returns.deviation},
          {"eval_return_ci_low", returns.mean - returns.margin()},
          {"eval_return_ci_high", returns.mean + returns.margin()}};
}

std::string WithInterval(const SampleMean& values) {
  if (values.count < 2) return Rounded(values.mean);
  return absl::StrCat(Rounded(values.mean), " (95% confidence interval ",
                      Rounded(values.mean - values.margin()), " to ",
                      Rounded(values.mean + values.margin()), ")");
}

EvaluationOptions Watched(EvaluationOptions options, Progress& progress) {
  // Longer than most time limits.
  constexpr int64_t kLong = 2000;
  progress.Doing("evaluating");
  options.on_progress = [&progress, all = options.episodes,
                         most = options.max_steps](int64_t episodes,
                                                   int64_t steps) {
    progress.Doing(absl::StrCat(
        "evaluating: ", episodes, " of ", all,
        " episodes have ended, and those under way have ", steps, " steps",
        steps < kLong
            ? ""
            : absl::StrCat("; if they never end, give the environment a time "
                           "limit or lower eval.max_steps, which is ",
                           most)));
  };
  return options;
}

std::optional<std::string> SamplingHint(const Evaluation& evaluation,
                                        double in_training) {
  const SampleMean& returns = evaluation.returns;
  const double gap = in_training - returns.mean;
  const bool is_far_below =
      gap > returns.margin() &&
      gap > std::max(std::abs(in_training), std::abs(returns.mean)) / 3;
  if (!is_far_below) return std::nullopt;
  return absl::StrCat(
      "the last episodes of training scored ", Rounded(in_training),
      " with sampled actions, and deterministic ones may be stuck in a loop; "
      "try tandem eval --sample, or eval.sample=true");
}

}  // namespace tandem::internal
