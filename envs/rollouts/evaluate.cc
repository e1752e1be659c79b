#include "tandem/envs/rollouts/evaluate.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "tandem/envs/collector.h"
#include "tandem/envs/core/value_check.h"
#include "tandem/envs/rollouts/episode_tracker.h"
#include "tandem/envs/rollouts/info_tracker.h"
#include "tandem/modules/core/module_tensors.h"

namespace tandem::internal {
namespace {

constexpr int64_t kStepsAtOnce = 32;

struct Played {
  std::vector<double> returns;
  InfoMeans info;
  int64_t cut = 0;
};

// Adds the first episode and the first game of each of the first `wanted` rows.
void PlayFirsts(Collector& collector, InfoTracker& games,
                const ValueCheck& check, int64_t wanted,
                const EvaluationOptions& options, const Rng& rng,
                Played& played) {
  const int64_t rows = collector.Layout().batch_size().front();
  const int64_t max_steps = options.max_steps;
  collector.Restart();
  EpisodeTracker episodes(rows);
  std::vector<std::optional<double>> returns(wanted);
  std::vector<std::optional<InfoValues>> infos(wanted);
  const auto has_ended = [](const auto& info) { return info.has_value(); };
  for (int64_t t = 0; t < max_steps && !std::ranges::all_of(infos, has_ended);
       t += kStepsAtOnce) {
    const int64_t steps = std::min(kStepsAtOnce, max_steps - t);
    const TensorDict rollout = collector.Collect(rng.Fork(t))
                                   .Apply(
                                       [&](const at::Tensor& leaf) {
                                         return leaf.narrow(1, 0, steps);
                                       },
                                       {rows, steps});
    check.Run();
    for (const Episode& episode : episodes.Add(RewardsAndDones(rollout))) {
      if (episode.row < wanted && !returns[episode.row])
        returns[episode.row] = episode.total_reward;
    }
    for (const InfoTracker::Game& game : games.Finish(rollout)) {
      if (game.row < wanted && !infos[game.row] && !game.joined_late)
        infos[game.row] = game.values;
    }
    if (options.on_progress) {
      options.on_progress(
          std::ssize(played.returns) + std::ranges::count_if(infos, has_ended),
          t + steps);
    }
  }
  for (int64_t row = 0; row < wanted; ++row) {
    if (!infos[row]) ++played.cut;
    played.returns.push_back(
        returns[row].value_or(episodes.running(row).total_reward));
    played.info.Add(infos[row].value_or(games.Running(row)));
  }
}

}  // namespace

Evaluation Evaluate(Env& env, const ModulePtr& policy,
                    const EvaluationOptions& options, const Rng& rng) {
  TORCH_CHECK(options.episodes > 0, "an evaluation needs at least one episode");
  std::optional<ScopedEvaluation> evaluation;
  if (policy != nullptr) evaluation.emplace(*policy);
  InfoTracker games(env.batch(), options.info_sums);
  Collector collector(env, policy,
                      {.steps = kStepsAtOnce,
                       .actions = options.sample ? ActionMode::kSample
                                                 : ActionMode::kDeterministic,
                       .before_step = options.before_step,
                       .info = &games,
                       .device_inference = true});
  const ValueCheck check(
      env.specs(), policy == nullptr ? std::vector<Key>() : policy->in_keys(),
      collector.Layout());
  Played played;
  for (int64_t count = 0; count < options.episodes; count += env.batch()) {
    PlayFirsts(collector, games, check,
               std::min(env.batch(), options.episodes - count), options,
               rng.Fork(count), played);
  }
  return {SampleMean::Of(played.returns), played.cut, played.info.Means()};
}

}  // namespace tandem::internal
