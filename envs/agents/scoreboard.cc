#include "tandem/envs/agents/scoreboard.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace tandem::internal {

Scoreboard::Scoreboard(const Roster& roster, const Games& games)
    : roster_(roster),
      games_(games),
      everyone_(roster.agents.size()),
      side_of_(roster.agents.size()),
      state_({{"sides", at::zeros({games.count()}, at::kLong)},
              {"opponents", at::zeros({games.count()}, at::kLong)},
              {"means", at::zeros({games.count()}, at::kDouble)},
              {"returns",
               at::zeros({games.count(), std::ssize(everyone_)}, at::kDouble)},
              {"took_part",
               at::zeros({games.count(), std::ssize(everyone_)}, at::kBool)},
              {"left",
               at::zeros({games.count(), std::ssize(everyone_)}, at::kBool)}},
             {}),
      sides_(state_["sides"].data_ptr<int64_t>()),
      opponents_(state_["opponents"].data_ptr<int64_t>()),
      means_(state_["means"].data_ptr<double>()),
      returns_(state_["returns"].data_ptr<double>()),
      took_part_(state_["took_part"].data_ptr<bool>()),
      left_(state_["left"].data_ptr<bool>()) {
  std::iota(everyone_.begin(), everyone_.end(), 0);
  for (int64_t side = 0; side < std::ssize(roster.sides); ++side) {
    for (const int agent : roster.sides[side].agents) side_of_[agent] = side;
  }
}

void Scoreboard::Begin(int64_t game, int64_t side, int64_t opponent) {
  sides_[game] = side;
  opponents_[game] = opponent;
  means_[game] = 0;
  std::fill_n(returns_ + game * everyone_.size(), everyone_.size(), 0);
  std::fill_n(took_part_ + game * everyone_.size(), everyone_.size(), false);
  std::fill_n(left_ + game * everyone_.size(), everyone_.size(), false);
}

void Scoreboard::NoteTurns() {
  for (int64_t game = 0, at = 0; game < games_.count(); ++game) {
    for (const int agent : everyone_) {
      took_part_[at] |= games_.Acts(game, agent);
      left_[at++] &= !games_.Acts(game, agent);
    }
  }
}

double Scoreboard::AddRewards(int64_t game) {
  for (const int agent : everyone_) {
    const size_t at = game * everyone_.size() + agent;
    if (left_[at]) continue;
    const Outcome own = games_.AgentOutcome(game, agent);
    returns_[at] += own.reward;
    took_part_[at] |= own.reward != 0;
    left_[at] = own.terminated || own.truncated;
  }
  const double mean = MeanReturn(game, everyone_, /*ours=*/true).value_or(0);
  return mean - std::exchange(means_[game], mean);
}

std::optional<double> Scoreboard::MeanReturn(int64_t game,
                                             const std::vector<int>& agents,
                                             bool ours) const {
  double sum = 0;
  int count = 0;
  for (const int agent : agents) {
    const size_t at = game * everyone_.size() + agent;
    if (!took_part_[at] || IsOurs(game, agent) != ours) continue;
    sum += returns_[at];
    ++count;
  }
  return count == 0 ? std::nullopt : std::optional(sum / count);
}

float Scoreboard::Report(int64_t game, Info info) const {
  const auto report = [&](const char* prefix, const std::vector<AgentSet>& sets,
                          bool ours) {
    for (const AgentSet& set : sets) {
      if (const std::optional<double> mean = MeanReturn(game, set.agents, ours))
        info.Set(prefix + set.name, *mean);
    }
  };
  report("return/", roster_.groups, /*ours=*/true);
  if (opponents_[game] == kNoOpponent) return 0;
  report("opponent_return/", roster_.groups, /*ours=*/false);

  const AgentSet& own = roster_.sides[sides_[game]];
  double best = -std::numeric_limits<double>::infinity();
  for (const AgentSet& side : roster_.sides) {
    if (&side != &own) {
      best = std::max(
          best, MeanReturn(game, side.agents, /*ours=*/false).value_or(0));
    }
  }
  const bool won = means_[game] > best;
  const bool drawn = means_[game] == best;
  info.Set("win_rate", won ? 1 : 0);
  info.Set("win_rate/" + own.name, won ? 1 : 0);
  info.Set("draw_rate", drawn ? 1 : 0);
  return (won ? 1.0F : 0.0F) + (drawn ? 0.5F : 0.0F);
}

}  // namespace tandem::internal
