#include "tandem/distributed/scheduler.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/tests/support/expect.h"

namespace tandem::internal {
namespace {

using Assignment = Scheduler::Assignment;
using test::Failed;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<ActorId> ActorsIn(const std::vector<Assignment>& assignments) {
  std::vector<ActorId> actors;
  actors.reserve(assignments.size());
  for (const Assignment& assignment : assignments)
    actors.push_back(assignment.actor);
  return actors;
}

// Publishes, and has every assignment carried out.
std::vector<Assignment> RunRound(Scheduler& scheduler, bool snapshots = true) {
  scheduler.Publish();
  std::vector<Assignment> assignments = scheduler.Poll();
  for (const Assignment& a : assignments)
    EXPECT_TRUE(scheduler.Accept(a.actor, a.shard, a.unroll, snapshots));
  return assignments;
}

TEST(Scheduler, NothingStartsWithoutWeightsOrActors) {
  Scheduler without_actors(2, 0);
  without_actors.Publish();
  EXPECT_THAT(without_actors.Poll(), IsEmpty());
  Scheduler without_weights(2, 3);
  without_weights.AddActor(1);
  EXPECT_THAT(without_weights.Poll(), IsEmpty());
}

TEST(Scheduler, ActorsRunAheadByTheLagAndNoFurther) {
  Scheduler scheduler(1, 2);
  scheduler.AddActor(1);
  scheduler.Publish();
  for (int64_t unroll = 0; unroll < 3; ++unroll) {
    EXPECT_THAT(scheduler.Poll(),
                ElementsAre(testing::Field(&Assignment::version, 0)));
    EXPECT_TRUE(scheduler.Accept(1, 0, unroll, true));
  }
  EXPECT_THAT(scheduler.Poll(), IsEmpty());
  scheduler.Publish();
  EXPECT_THAT(scheduler.Poll(),
              ElementsAre(testing::Field(&Assignment::version, 1)));
}

TEST(Scheduler, AcceptsOnlyWhatItAskedForAndOnlyOnce) {
  Scheduler scheduler(1, 0);
  scheduler.AddActor(1);
  scheduler.AddActor(2);
  scheduler.Publish();
  ASSERT_THAT(ActorsIn(scheduler.Poll()), ElementsAre(1));
  EXPECT_FALSE(scheduler.Accept(2, 0, 0, true));
  EXPECT_FALSE(scheduler.Accept(1, 0, 1, true));
  EXPECT_FALSE(scheduler.Accept(1, 1, 0, true));
  EXPECT_FALSE(scheduler.Accept(1, -1, 0, true));
  EXPECT_TRUE(scheduler.Accept(1, 0, 0, true));
  EXPECT_FALSE(scheduler.Accept(1, 0, 0, true));
}

TEST(Scheduler, ANewActorTakesItsShareOfShardsThatHaveSnapshots) {
  for (const bool snapshots : {true, false}) {
    Scheduler scheduler(4, 0);
    scheduler.AddActor(1);
    RunRound(scheduler, snapshots);
    scheduler.AddActor(2);
    const std::vector<ActorId> actors =
        ActorsIn(RunRound(scheduler, snapshots));
    EXPECT_EQ(std::ranges::count(actors, 2), snapshots ? 2 : 0);
    EXPECT_EQ(ActorsIn(RunRound(scheduler, snapshots)), actors);
  }
}

TEST(Scheduler, OnlyAShardWithoutSnapshotsRestartsWhenItsActorDies) {
  for (const bool snapshots : {true, false}) {
    Scheduler scheduler(1, 0);
    scheduler.AddActor(1);
    EXPECT_FALSE(RunRound(scheduler, snapshots).at(0).restart);
    scheduler.AddActor(2);
    ASSERT_OK(scheduler.RemoveActor(1, "died"));
    const Assignment moved = RunRound(scheduler, snapshots).at(0);
    EXPECT_TRUE(moved.place);
    EXPECT_EQ(moved.restart, !snapshots);
  }
}

TEST(Scheduler, AShardThatKeepsFailingIsNamedButSuccessClearsItsRecord) {
  Scheduler scheduler(1, 0);
  scheduler.AddActor(1);
  for (int64_t unroll = 0; unroll < 2; ++unroll) {
    scheduler.Publish();
    for (int tries = 1; tries < Scheduler::kMaxTries; ++tries) {
      scheduler.Poll();
      ASSERT_OK(scheduler.Fail(1, 0, "broke"));
    }
    scheduler.Poll();
    if (unroll == 0) scheduler.Accept(1, 0, 0, true);
  }
  EXPECT_TRUE(Failed(scheduler.Fail(1, 0, "broke"), absl::StatusCode::kAborted,
                     "shard 0 failed 4 times in a row at unroll 1: broke"));
}

TEST(Scheduler, DeathsCountOnlyAgainstTheShardThatHadBeenStarted) {
  Scheduler scheduler(2, 0);
  scheduler.Publish();
  absl::Status status;
  ActorId actor = 0;
  while (status.ok() && ++actor < 100) {
    scheduler.AddActor(actor);
    scheduler.Poll();
    if (actor > 10) scheduler.Started(actor, 1);
    status = scheduler.RemoveActor(actor, "crashed");
  }
  EXPECT_EQ(actor, 10 + Scheduler::kMaxTries);
  EXPECT_TRUE(Failed(status, absl::StatusCode::kAborted, "shard 1 failed"));
}

// A learner and actors that obey the scheduler, under random joins, deaths,
// failures and delays. A shard's state is a hash of the weight versions that it
// has been collected with.
class Simulation {
 public:
  explicit Simulation(uint64_t seed)
      : rng_(seed),
        lag_(rng_.Integer(0, 3)),
        shards_(rng_.Integer(1, 7)),
        scheduler_(std::ssize(shards_), lag_) {}

  void Run() {
    for (int step = 0; scheduler_.CompleteRounds() < kRounds; ++step) {
      ASSERT_LT(step, 100'000) << "the job is stuck";
      Act();
      for (const Assignment& order : scheduler_.Poll()) Hand(order);
      if (testing::Test::HasFailure()) return;
    }
    for (const Shard& shard : shards_) {
      uint64_t expected = 0;
      for (int64_t unroll = 0; unroll < shard.unrolls; ++unroll)
        expected = After(expected, std::max<int64_t>(unroll - lag_, 0));
      EXPECT_GE(shard.unrolls, kRounds);
      EXPECT_EQ(shard.snapshot, expected);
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

  void Act() {
    const int64_t choice = rng_.Integer(0, 19);
    if (choice == 0 || actors_.empty()) {
      actors_[++last_actor_];
      scheduler_.AddActor(last_actor_);
      return;
    }
    const auto actor =
        std::next(actors_.begin(), rng_.Integer(0, std::ssize(actors_) - 1));
    if (choice == 1) {
      ASSERT_OK(scheduler_.RemoveActor(actor->first, "died"));
      for (const Assignment& late : actor->second.orders) {
        EXPECT_FALSE(
            scheduler_.Accept(late.actor, late.shard, late.unroll, true));
      }
      actors_.erase(actor);
    } else if (choice < 6) {
      if (published_ > scheduler_.CompleteRounds()) return;
      scheduler_.Publish();
      ++published_;
    } else if (!actor->second.orders.empty()) {
      Work(actor->second, /*fail=*/choice == 6);
    }
  }

  void Hand(const Assignment& order) {
    EXPECT_LT(order.version, published_);
    EXPECT_FALSE(order.restart);
    if (order.taken_from)
      actors_.at(*order.taken_from).states.erase(order.shard);
    if (order.place) {
      actors_.at(order.actor).states[order.shard] =
          shards_[order.shard].snapshot;
    }
    for (const auto& [id, actor] : actors_)
      EXPECT_EQ(actor.states.contains(order.shard), id == order.actor);
    actors_.at(order.actor).orders.push_back(order);
  }

  void Work(Actor& actor, bool fail) {
    const Assignment order = actor.orders.front();
    actor.orders.pop_front();
    Shard& shard = shards_[order.shard];
    if (fail && ++shard.failures < Scheduler::kMaxTries) {
      actor.states.erase(order.shard);
      ASSERT_OK(scheduler_.Fail(order.actor, order.shard, "broke"));
      return;
    }
    uint64_t& state = actor.states.at(order.shard);
    state = After(state, order.version);
    EXPECT_EQ(order.unroll, shard.unrolls);
    EXPECT_TRUE(
        scheduler_.Accept(order.actor, order.shard, order.unroll, true));
    shard = {.snapshot = state, .unrolls = shard.unrolls + 1};
  }

  Rng rng_;
  int64_t lag_;
  std::vector<Shard> shards_;
  Scheduler scheduler_;
  std::map<ActorId, Actor> actors_;
  ActorId last_actor_ = 0;
  int64_t published_ = 0;
};

TEST(Scheduler, NoScheduleOfFaultsChangesTheResult) {
  for (uint64_t seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Simulation(seed).Run();
  }
}

}  // namespace
}  // namespace tandem::internal
