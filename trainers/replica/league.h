#ifndef TANDEM_TRAINERS_REPLICA_LEAGUE_H_
#define TANDEM_TRAINERS_REPLICA_LEAGUE_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/learners.h"

namespace tandem::internal {

// The pool of earlier versions that self-play meets, and how the policies fare
// against each. Every slice has one, and all stay the same.
class League {
 public:
  explicit League(const SelfPlaySettings& settings) : settings_(settings) {}

  // Those of a rollout that Count reads.
  static std::vector<Key> RolloutKeys();

  // Before the update that takes the run from the first number of frames to the
  // second: if one is due, a copy of `weights` joins, and the oldest may leave.
  void Admit(const TensorDict& weights, int64_t frames_before, int64_t frames);

  // A call of all slices, each with its own games.
  Metrics Count(const TensorDict& rollout, const Learners& learners);

  // Adds the entries of opponent_pool.h.
  void Publish(TensorDict& weights) const;

  TensorDict Save() const;
  void Load(const TensorDict& state);

 private:
  struct Member {
    int64_t id;
    // Nobody writes to them.
    TensorDict weights;
    // The policies' own when it joined.
    double rating;
    // Of the policies against it, with older games counting less.
    double points = 0;
    double games = 0;

    // As if there had been one more game, a draw.
    double score() const { return (points + 0.5) / (games + 1); }
  };

  SelfPlaySettings settings_;
  std::deque<Member> members_;
  // Elo's, from 0 at the start.
  double rating_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_REPLICA_LEAGUE_H_
