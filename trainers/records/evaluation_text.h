// How an evaluation is recorded and told.

#ifndef TANDEM_TRAINERS_RECORDS_EVALUATION_TEXT_H_
#define TANDEM_TRAINERS_RECORDS_EVALUATION_TEXT_H_

#include <optional>
#include <string>

#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/trainers/records/progress.h"
#include "tandem/trainers/records/record.h"

namespace tandem::internal {

// eval_return_mean, eval_return_std and the ends of the confidence interval.
Record ReturnsOf(const Evaluation& evaluation);

// Such as "0.955 (95% confidence interval 0.940 to 0.970)".
std::string WithInterval(const SampleMean& values);

// The options, with an on_progress for `progress`, which must outlive them.
EvaluationOptions Watched(EvaluationOptions options, Progress& progress);

// A hint, if deterministic actions have scored far less than the sampled ones
// of training in the same environment.
std::optional<std::string> SamplingHint(const Evaluation& evaluation,
                                        double in_training);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_EVALUATION_TEXT_H_
