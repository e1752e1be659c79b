#include "tandem/trainers/records/episode_totals.h"

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>

#include <cmath>
#include <vector>

#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {

void EpisodeTotals::Add(const Episode& episode) {
  const double value = episode.total_reward;
  // Welford's update.
  if (const auto count = static_cast<double>(count_); count > 0) {
    squares_ +=
        std::pow(value - sum_.total_reward / count, 2) * count / (count + 1);
  }
  ++count_;
  sum_.length += episode.length;
  sum_.total_reward += value;
  least_ = std::fmin(least_, value);
  most_ = std::fmax(most_, value);
}

Record EpisodeTotals::Metrics() const {
  const auto count = static_cast<double>(count_);
  return {{"episodes", count_},
          {"episode_return_mean", sum_.total_reward / count},
          {"episode_return_std", std::sqrt(squares_ / count)},
          {"episode_return_min", least_},
          {"episode_return_max", most_},
          {"episode_length_mean", static_cast<double>(sum_.length) / count}};
}

void EpisodeTotals::SaveIn(TensorDict& state) const {
  state.Set("unlogged_episodes", Int64Scalar(count_))
      .Set("unlogged_length", Int64Scalar(sum_.length))
      .Set("unlogged_return", at::scalar_tensor(sum_.total_reward, at::kDouble))
      .Set("unlogged_spread",
           at::tensor({squares_, least_, most_}, at::kDouble));
}

EpisodeTotals EpisodeTotals::LoadFrom(const TensorDict& state) {
  EpisodeTotals totals;
  totals.count_ = state["unlogged_episodes"].item<int64_t>();
  totals.sum_.length = state["unlogged_length"].item<int64_t>();
  totals.sum_.total_reward = state["unlogged_return"].item<double>();
  if (state.Contains("unlogged_spread")) {
    const std::vector<double> spread =
        ToVector<double>(state["unlogged_spread"]);
    totals.squares_ = spread.at(0);
    totals.least_ = spread.at(1);
    totals.most_ = spread.at(2);
  }
  return totals;
}

}  // namespace tandem::internal
