#include "tandem/distributed/distributed_collector.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tests/distributed/collection.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/process.h"
#include "tandem/tests/support/ranks.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using absl::StatusCode;
using at::indexing::Slice;
using test::Collection;
using test::Equal;
using test::Failed;
using test::SmallJob;
using test::WeightsFor;

TensorDict Collected(const Job& job, int actors) {
  return Collection(job, {.count = actors}).Rounds(5).value();
}

void ExpectSameForAnyActors(const Job& job) {
  const TensorDict alone = Collected(job, 0);
  EXPECT_EQ(alone.batch_size(), at::IntArrayRef({12, 50}));
  for (const int actors : {1, 3})
    EXPECT_TRUE(Equal(Collected(job, actors), alone)) << actors << " actors";
}

TEST(DistributedCollector, DataDoesNotDependOnTheActors) {
  for (const char* id : {"CartPole-v1", "Pendulum-v1", "Counter"}) {
    SCOPED_TRACE(id);
    ExpectSameForAnyActors(SmallJob(id));
  }
}

TEST(DistributedCollector, NorWithTheKernelsOff) {
  test::WithoutKernels([] { ExpectSameForAnyActors(SmallJob("Pendulum-v1")); });
}

TEST(DistributedCollector, NorUnderALag) {
  Job job = SmallJob("Pendulum-v1");
  job.lag = 2;
  ExpectSameForAnyActors(job);
}

TEST(DistributedCollector, SeedsAndShardsShareNoStream) {
  Job job = SmallJob("CartPole-v1");
  std::set<float> starts;
  for (job.seed = 0; job.seed < 2; ++job.seed) {
    const at::Tensor observation = Collected(job, 0)["observation"];
    for (int64_t row = 0; row < 12; ++row)
      starts.insert(observation[row][0][0].item<float>());
  }
  EXPECT_EQ(starts.size(), 24);
}

TEST(DistributedCollector, EachRoundContinuesTheOneBefore) {
  const TensorDict data = Collected(SmallJob("Pendulum-v1"), 2);
  EXPECT_TRUE(Equal(data["observation"].slice(1, 1),
                    data[{"next", "observation"}].slice(1, 0, -1)));
}

TEST(DistributedCollector, PublishedWeightsReachEveryActorAfterExactlyTheLag) {
  for (const int actors : {0, 3}) {
    for (const int64_t lag : {0, 1}) {
      SCOPED_TRACE(absl::StrCat(actors, " actors, lag ", lag));
      Job job = SmallJob("CartPole-v1");
      job.lag = lag;
      Collection collection(job, {.count = actors});
      ASSERT_OK(collection.Rounds(2));
      const TensorDict weights = WeightsFor(job, 0).Apply(
          [](const at::Tensor& leaf) { return leaf.zero_(); });
      ASSERT_OK(collection.collector().Publish(weights));
      // They were copied, and stay in force without another Publish.
      for (const auto& [key, leaf] : weights.Leaves()) leaf.fill_(1);
      for (int64_t round = 0; round < 3; ++round) {
        const at::Tensor logits =
            collection.collector().Next().value()["logits"];
        EXPECT_EQ(logits.count_nonzero().item<int64_t>(),
                  round < lag ? logits.numel() : 0);
      }
    }
  }
}

TEST(DistributedCollector, TheCollectiveTransportGivesTheSameData) {
  Job job = SmallJob("Counter");
  job.lag = 1;
  EXPECT_TRUE(Equal(
      Collection(job, {.count = 3, .transport = ActorTransport::kCollective})
          .Rounds(5)
          .value(),
      Collected(job, 0)));
}

TEST(DistributedCollector, InAsyncModeNoUnrollIsTooOldOrLeftOut) {
  for (const int64_t max_lag : {0, 2}) {
    Job job = SmallJob("Pendulum-v1");
    job.mode = ScheduleMode::kAsync;
    job.max_lag = max_lag;
    Collection collection(job, {.count = 2});
    std::map<int64_t, at::Tensor> last_seen;
    for (int round = 0; round < 20; ++round) {
      const TensorDict data = collection.Rounds(1).value();
      ASSERT_EQ(data.batch_size()[0], 12);
      for (int64_t row = 0;
           const UnrollOrigin& origin : collection.collector().origins()) {
        EXPECT_LE(origin.lag, max_lag);
        const auto ended = data[{"next", "done"}][row][-1].item<bool>();
        if (const auto last = last_seen.extract(origin.shard)) {
          EXPECT_TRUE(Equal(data["observation"][row][0], last.mapped()));
        }
        if (!ended)
          last_seen[origin.shard] = data[{"next", "observation"}][row][-1];
        row += job.envs_per_shard;
      }
    }
  }
}

TEST(DistributedCollector, GoesOnFromASaveWithOtherActorsAndLearners) {
  // Each thread needs Args of its own.
  const auto lagging = [] {
    Job job = SmallJob("CartPole-v1");
    job.lag = 2;
    return job;
  };
  const Job job = lagging();
  const TensorDict expected = Collected(job, 0);
  Collection first(job, {.count = 2});
  ASSERT_OK(first.Rounds(1));
  first.collector().Stop();
  // Made here, since models draw from libtorch's one generator.
  const std::vector<TensorDict> weights = {WeightsFor(job, 1),
                                           WeightsFor(job, 2)};
  std::vector<TensorDict> parts(3);
  test::OnRanks(3, [&](Group& group) {
    const auto collector =
        DistributedCollector::Create(lagging(), {}, {.group = &group}).value();
    ASSERT_OK(collector->Load({first.collector().Save().value()}));
    const Slice rows(3 * group.rank(),
                     group.rank() == 2 ? 12 : 3 * group.rank() + 3);
    for (const int64_t round : {1, 2}) {
      ASSERT_OK(collector->Publish(weights[round - 1]));
      EXPECT_TRUE(
          Equal(collector->Next().value(),
                Index(expected, {rows, Slice(10 * round, 10 * round + 10)})));
    }
    parts[group.rank()] = collector->Save().value();
  });

  Collection last(job, {.count = 1});
  EXPECT_TRUE(Failed(last.Load({parts[0], parts[2]}, 3),
                     StatusCode::kInvalidArgument,
                     "the part with shard 1 is missing"));
  EXPECT_TRUE(Failed(Collection(SmallJob("CartPole-v1"), {}).Load(parts, 3),
                     StatusCode::kInvalidArgument,
                     "another seed, size or schedule"));
  ASSERT_OK(last.Load(parts, 3));
  EXPECT_TRUE(
      Equal(last.Rounds(2).value(), Index(expected, {Slice(), Slice(30, 50)})));
}

TEST(DistributedCollector, StopLeavesNoProcess) {
  Collection collection(SmallJob("CartPole-v1"), {.count = 2});
  ASSERT_OK(collection.collector().Start());
  const std::vector<int64_t> pids = collection.Numbers("actor_joined", "pid");
  EXPECT_EQ(std::ranges::count_if(pids, test::IsRunning), 2);
  collection.collector().Stop();
  EXPECT_EQ(std::ranges::count_if(pids, test::IsRunning), 0);
  EXPECT_THAT(collection.Reasons("actor_lost"), testing::IsEmpty());
  EXPECT_TRUE(Failed(collection.Rounds(1), StatusCode::kFailedPrecondition,
                     "has been stopped"));
}

TEST(DistributedCollector, CancellingEndsAnyWait) {
  for (const bool remote_only : {false, true}) {
    Collection collection(
        SmallJob("CartPole-v1"),
        {.remote_only = remote_only,
         .cancelled = [calls = 0]() mutable { return ++calls > 5; }});
    EXPECT_TRUE(
        Failed(collection.Rounds(100), StatusCode::kCancelled, "cancelled"));
  }
}

TEST(DistributedCollector, MisuseIsAnErrorThatDoesNoHarm) {
  const Job job = SmallJob("CartPole-v1");
  Collection collection(job, {});
  DistributedCollector& collector = collection.collector();
  EXPECT_TRUE(Failed(collector.Next(), StatusCode::kFailedPrecondition,
                     "call Publish"));
  EXPECT_TRUE(Failed(collector.Publish(WeightsFor(SmallJob("Pendulum-v1"), 0)),
                     StatusCode::kInvalidArgument,
                     "not the Weights of the job's policy"));
  ASSERT_OK(collector.Publish(WeightsFor(job, 0)));
  EXPECT_TRUE(Failed(collector.Publish(WeightsFor(job, 1)),
                     StatusCode::kFailedPrecondition, "already published"));
  EXPECT_TRUE(Equal(collector.Next().value(),
                    Index(Collected(job, 0), {Slice(), Slice(0, 10)})));
}

TEST(DistributedCollector, ABadJobIsRefusedAtOnce) {
  const auto refused = [](const Job& job, const ActorOptions& actors,
                          const char* text) {
    return Failed(DistributedCollector::Create(job, actors),
                  StatusCode::kInvalidArgument, text);
  };
  const std::string id = "CartPole-v1";
  EXPECT_TRUE(
      refused({.env_id = "Cartpole-v1"}, {}, R"(did you mean "CartPole-v1")"));
  EXPECT_TRUE(refused({.env_id = id, .env_args = {{"gravity", "1"}}}, {},
                      R"(unknown key "gravity")"));
  EXPECT_TRUE(refused({.env_id = id, .shards = 0}, {},
                      "shards must be from 1 to 65536"));
  EXPECT_TRUE(refused(
      {.env_id = id, .envs_per_shard = 1000, .unroll_length = 1'000'000}, {},
      "the limit is 1023"));
  EXPECT_TRUE(refused({.env_id = id,
                       .shards = 4096,
                       .envs_per_shard = 1000,
                       .unroll_length = 10'000,
                       .lag = 64},
                      {}, "this machine has"));
  EXPECT_TRUE(refused({.env_id = id}, {.count = 1, .listen = "0.0.0.0:0"},
                      "not a loopback address"));
}

}  // namespace
}  // namespace tandem
