#include "tandem/envs/evaluate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "tandem/envs/collector.h"
#include "tandem/envs/episode_tracker.h"
#include "tandem/modules/core/module_tensors.h"

namespace tandem::internal {
namespace {

constexpr int64_t kStepsAtOnce = 32;

// The first episode of each of the first `wanted` rows. Counts those that had
// to be cut.
std::vector<double> FirstReturns(Collector& collector, int64_t rows,
                                 int64_t wanted, int64_t max_steps,
                                 const Rng& rng, int64_t& cut) {
  collector.Restart();
  EpisodeTracker tracker(rows);
  std::vector<std::optional<double>> first(wanted);
  for (int64_t t = 0;
       t < max_steps && std::ranges::count(first, std::optional<double>()) > 0;
       t += kStepsAtOnce) {
    const int64_t steps = std::min(kStepsAtOnce, max_steps - t);
    const TensorDict rollout = collector.Collect(rng.Fork(t))
                                   .Apply(
                                       [&](const at::Tensor& leaf) {
                                         return leaf.narrow(1, 0, steps);
                                       },
                                       {rows, steps});
    for (const Episode& episode : tracker.Add(Outcomes(rollout))) {
      if (episode.row < wanted && !first[episode.row])
        first[episode.row] = episode.total_reward;
    }
  }
  std::vector<double> returns;
  for (int64_t row = 0; row < wanted; ++row) {
    if (!first[row]) ++cut;
    returns.push_back(first[row].value_or(tracker.running(row).total_reward));
  }
  return returns;
}

}  // namespace

Evaluation Evaluate(Env& env, const ModulePtr& policy,
                    const EvaluationOptions& options, const Rng& rng) {
  TORCH_CHECK(options.episodes > 0, "an evaluation needs at least one episode");
  const ScopedEvaluation evaluation(*policy);
  Collector collector(env, policy,
                      {.steps = kStepsAtOnce,
                       .actions = ActionMode::kDeterministic,
                       .before_step = options.before_step});
  Evaluation result;
  std::vector<double> returns;
  for (int64_t played = 0; played < options.episodes; played += env.batch()) {
    const std::vector<double> more =
        FirstReturns(collector, env.batch(),
                     std::min(env.batch(), options.episodes - played),
                     options.max_steps, rng.Fork(played), result.episodes_cut);
    returns.insert(returns.end(), more.begin(), more.end());
  }

  const auto count = static_cast<double>(returns.size());
  result.return_mean =
      std::accumulate(returns.begin(), returns.end(), 0.0) / count;
  double squares = 0;
  for (const double value : returns)
    squares += std::pow(value - result.return_mean, 2);
  result.return_std = std::sqrt(squares / count);
  return result;
}

}  // namespace tandem::internal
