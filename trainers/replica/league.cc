#include "tandem/trainers/replica/league.h"

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/distributed/wire/opponent_pool.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

constexpr int64_t kLeagueVersion = 1;
// About so many of the latest games against a member count.
constexpr double kRememberedGames = 500;

double ExpectedScore(double lead) {
  return 1 / (1 + std::pow(10, -lead / 400));
}

}  // namespace

std::vector<Key> League::RolloutKeys() {
  return {{"next", "done"}, {"next", "opponent"}, {"next", "score"}};
}

void League::Admit(const TensorDict& weights, int64_t frames_before,
                   int64_t frames) {
  const int64_t every = settings_.every_frames;
  if (!members_.empty() && frames / every == frames_before / every) return;
  members_.push_back({.id = members_.empty() ? 0 : members_.back().id + 1,
                      .weights = HostCopy(weights),
                      .rating = rating_});
  if (std::ssize(members_) > settings_.pool) members_.pop_front();
}

Metrics League::Count(const TensorDict& rollout, const Learners& learners) {
  const std::vector<uint8_t> done =
      ToVector<uint8_t>(rollout[{"next", "done"}]);
  const std::vector<int64_t> opponents =
      ToVector<int64_t>(rollout[{"next", "opponent"}]);
  const std::vector<double> scores =
      ToVector<double>(rollout[{"next", "score"}]);
  // Each member's points and games. Halves add up exactly, in any order.
  const at::Tensor tally = at::zeros({std::ssize(members_), 2}, at::kDouble);
  auto counts = tally.accessor<double, 2>();
  for (size_t i = 0; i < done.size(); ++i) {
    const int64_t place = opponents[i] - members_.front().id;
    if (done[i] == 0 || place < 0 || place >= std::ssize(members_)) continue;
    counts[place][0] += scores[i];
    ++counts[place][1];
  }
  learners.Sum(tally);

  double surprise = 0;
  double all_games = 0;
  for (int64_t place = 0; Member& member : members_) {
    const double points = counts[place][0];
    const double games = counts[place++][1];
    surprise += points - games * ExpectedScore(rating_ - member.rating);
    all_games += games;
    const double kept = std::exp(-games / kRememberedGames);
    member.points = kept * member.points + points;
    member.games = kept * member.games + games;
  }
  // Elo's update with K = 2, damped so that many games at once cannot
  // overshoot.
  rating_ += 2 * surprise / (1 + all_games / 100);
  return {{"self_play/rating", rating_},
          {"self_play/pool_size", static_cast<double>(members_.size())},
          {"self_play/score_against_newest", members_.back().score()},
          {"self_play/score_against_oldest", members_.front().score()},
          {"self_play/score_against_hardest",
           std::ranges::min(members_, {}, &Member::score).score()}};
}

void League::Publish(TensorDict& weights) const {
  std::vector<int64_t> ids;
  std::vector<double> chances;
  for (const Member& member : members_) {
    weights.Set({kPool, absl::StrCat(member.id)}, member.weights);
    ids.push_back(member.id);
    chances.push_back(settings_.by_hardness ? std::pow(1 - member.score(), 2)
                                            : 1);
  }
  const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
  for (double& chance : chances) chance *= (1 - settings_.latest) / total;
  weights.Set({kLeague, "ids"}, at::tensor(ids))
      .Set({kLeague, "chances"}, at::tensor(chances));
}

TensorDict League::Save() const {
  TensorDict state(
      {{"format_version", Int64Scalar(kLeagueVersion)},
       {"rating", at::scalar_tensor(rating_, at::kDouble)},
       {"first_id", Int64Scalar(members_.empty() ? 0 : members_.front().id)},
       {"count", Int64Scalar(std::ssize(members_))}},
      {});
  for (const Member& member : members_) {
    state.Set(
        {"members", absl::StrCat(member.id)},
        TensorDict(
            {{"weights", member.weights},
             {"record", at::tensor({member.rating, member.points, member.games},
                                   at::kDouble)}},
            {}));
  }
  return state;
}

void League::Load(const TensorDict& state) {
  const auto version = state["format_version"].item<int64_t>();
  TORCH_CHECK(version == kLeagueVersion, "the checkpoint's pool has version ",
              version, ", and this build reads version ", kLeagueVersion);
  rating_ = state["rating"].item<double>();
  members_.clear();
  const auto first = state["first_id"].item<int64_t>();
  for (int64_t id = first; id < first + state["count"].item<int64_t>(); ++id) {
    const TensorDict saved = state.GetNested({"members", absl::StrCat(id)});
    const std::vector<double> record = ToVector<double>(saved["record"]);
    members_.push_back({id, saved.GetNested("weights").Clone(), record.at(0),
                        record.at(1), record.at(2)});
  }
}

}  // namespace tandem::internal
