// Drives the scheduler through seeded schedules of joins, deaths, failures,
// delays and restarts.
#include <algorithm>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/distributed/learner/scheduler.h"
#include "tandem/tests/support/expect.h"

namespace tandem::internal {
namespace {

using Assignment = Scheduler::Assignment;

// A learner and actors that obey the scheduler. A shard's state is a hash of
// the weight versions that it has been collected with.
class Simulation {
 public:
  Simulation(uint64_t seed, bool async)
      : rng_(seed),
        plan_{.first_shard = rng_.Integer(0, 9),
              .lag = rng_.Integer(0, 3),
              .async = async},
        consumed_(rng_.Integer(1, 7)) {
    Resume();
  }

  void Run() {
    for (int step = 0; plan_.rounds < kRounds; ++step) {
      ASSERT_LT(step, 100'000) << "the job is stuck";
      Act();
      for (const Assignment& order : scheduler_.Poll()) Hand(order);
      Consume(scheduler_.TakeRound());
      // A slow learner holds the actors back.
      ASSERT_LE(states_.size(), (plan_.lag + 1) * consumed_.size());
      if (testing::Test::HasFailure()) return;
    }
  }

 private:
  static constexpr int64_t kRounds = 12;

  struct Shard {
    uint64_t snapshot = 0;
    int64_t unrolls = 0;
    int failures = 0;
  };

  struct Actor {
    std::map<int64_t, uint64_t> states;
    std::deque<Assignment> orders;
  };

  static uint64_t After(uint64_t state, int64_t version) {
    return Rng(state).Fork(version).Bits64();
  }

  // As from a checkpoint of what has been consumed.
  void Resume() {
    plan_.shards.clear();
    for (const Shard& shard : consumed_)
      plan_.shards.push_back({.unroll = shard.unrolls});
    scheduler_ = Scheduler(plan_);
    accepted_ = consumed_;
    actors_.clear();
    states_.clear();
    published_ = plan_.rounds;
  }

  void Act() {
    const int64_t choice = rng_.Integer(0, 199);
    if (choice < 10 || actors_.empty()) {
      actors_[++last_actor_];
      scheduler_.AddActor(last_actor_);
      return;
    }
    const auto actor =
        std::next(actors_.begin(), rng_.Integer(0, std::ssize(actors_) - 1));
    if (choice == 10) {
      Resume();
    } else if (choice < 20) {
      ASSERT_OK(scheduler_.RemoveActor(actor->first, "died"));
      for (const Assignment& late : actor->second.orders) {
        EXPECT_FALSE(
            scheduler_.Accept(late.actor, late.shard, late.unroll, true));
      }
      actors_.erase(actor);
    } else if (choice < 30) {
      scheduler_.SetSpare(actor->first, choice < 24);
    } else if (choice < 60) {
      if (published_ == plan_.rounds) {
        EXPECT_EQ(scheduler_.Publish(), published_++);
      }
    } else if (!actor->second.orders.empty()) {
      Work(actor->second, /*fail=*/choice < 70);
    }
  }

  void Hand(const Assignment& order) {
    EXPECT_LT(order.version, published_);
    EXPECT_GE(order.version, scheduler_.OldestVersion());
    EXPECT_FALSE(order.restart);
    if (order.taken_from)
      actors_.at(*order.taken_from).states.erase(order.shard);
    if (order.place) {
      actors_.at(order.actor).states[order.shard] =
          accepted_.at(order.shard - plan_.first_shard).snapshot;
    }
    for (const auto& [id, actor] : actors_)
      EXPECT_EQ(actor.states.contains(order.shard), id == order.actor);
    actors_.at(order.actor).orders.push_back(order);
  }

  void Work(Actor& actor, bool fail) {
    const Assignment order = actor.orders.front();
    actor.orders.pop_front();
    Shard& shard = accepted_.at(order.shard - plan_.first_shard);
    if (fail && ++shard.failures < Scheduler::kMaxTries) {
      actor.states.erase(order.shard);
      ASSERT_OK(scheduler_.Fail(order.actor, order.shard, "broke"));
      return;
    }
    uint64_t& state = actor.states.at(order.shard);
    state = After(state, order.version);
    EXPECT_TRUE(
        scheduler_.Accept(order.actor, order.shard, order.unroll, true));
    EXPECT_TRUE(
        states_.emplace(std::pair(order.shard, order.unroll), state).second);
    shard = {.snapshot = state, .unrolls = shard.unrolls + 1};
  }

  // Each unroll must continue the one that its shard gave before, with weights
  // of the right age.
  void Consume(const std::vector<Scheduler::UnrollTask>& round) {
    if (round.empty()) return;
    ASSERT_EQ(round.size(), consumed_.size());
    for (int64_t index = plan_.first_shard;
         const Scheduler::UnrollTask& order : round) {
      Shard& shard = consumed_.at(order.shard - plan_.first_shard);
      EXPECT_EQ(order.unroll, shard.unrolls++);
      EXPECT_LE(plan_.rounds - order.version, plan_.lag);
      if (!plan_.async) {
        EXPECT_EQ(order.shard, index++);
        EXPECT_EQ(order.version,
                  std::max<int64_t>(plan_.rounds - plan_.lag, 0));
      }
      shard.snapshot = After(shard.snapshot, order.version);
      EXPECT_EQ(states_.at({order.shard, order.unroll}), shard.snapshot);
      states_.erase({order.shard, order.unroll});
    }
    ++plan_.rounds;
  }

  Rng rng_;
  Scheduler::Options plan_;
  std::vector<Shard> consumed_;
  std::vector<Shard> accepted_;
  // At the end of each unroll that has been accepted and not consumed.
  std::map<std::pair<int64_t, int64_t>, uint64_t> states_;
  Scheduler scheduler_{plan_};
  std::map<ActorId, Actor> actors_;
  ActorId last_actor_ = 0;
  int64_t published_ = 0;
};

void Simulate(uint64_t schedules, bool async) {
  for (uint64_t seed = 0; seed < schedules && !testing::Test::HasFailure();
       ++seed) {
    SCOPED_TRACE(seed);
    Simulation(seed, async).Run();
  }
}

TEST(FaultSchedules, NoneChangesTheResult) {
  Simulate(10'000, /*async=*/false);
}

TEST(FaultSchedules, NoneExceedsTheLagOrLosesWorkInAsyncMode) {
  Simulate(5'000, /*async=*/true);
}

}  // namespace
}  // namespace tandem::internal
