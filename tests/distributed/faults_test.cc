// A DistributedCollector whose actors, simulators or visitors misbehave.

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/distributed/net/address.h"
#include "tandem/distributed/wire/identity.h"
#include "tandem/distributed/wire/messages.h"
#include "tandem/tests/distributed/collection.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/frames.h"
#include "tandem/tests/support/loopback_client.h"
#include "tandem/tests/support/process.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using absl::StatusCode;
using test::Collection;
using test::Equal;
using test::Eventually;
using test::Failed;
using test::SmallJob;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// Sends a signal to the actor that joined at this position.
void Signal(const Collection& collection, size_t position, int signal) {
  ASSERT_TRUE(Eventually([&] {
    return collection.Numbers("actor_joined", "pid").size() > position;
  }));
  ASSERT_EQ(kill(static_cast<pid_t>(
                     collection.Numbers("actor_joined", "pid")[position]),
                 signal),
            0);
}

Job FaultyJob(const char* fault, bool once) {
  const std::string marker =
      once ? (test::NewFolder() / "happened").string() : "";
  return SmallJob("Faulty", {{"fault", fault}, {"at", "25"}, {"once", marker}});
}

TensorDict Unharmed() {
  return Collection(SmallJob("Faulty"), {}).Rounds(5).value();
}

TEST(Faults, KillingEveryActorInTurnChangesNothing) {
  for (const int64_t lag : {0, 1}) {
    Job job = SmallJob("CartPole-v1");
    job.lag = lag;
    Collection calm(job, {});
    Collection stormy(job, {.count = 2});
    for (size_t victim = 0; victim < 5; ++victim) {
      EXPECT_TRUE(Equal(stormy.Rounds(2).value(), calm.Rounds(2).value()));
      Signal(stormy, victim, SIGKILL);
    }
    EXPECT_TRUE(Equal(stormy.Rounds(2).value(), calm.Rounds(2).value()));
    EXPECT_TRUE(
        Eventually([&] { return stormy.Reasons("actor_lost").size() == 5; }));
  }
}

TEST(Faults, AFrozenActorIsEndedAndReplaced) {
  const Job job = SmallJob("CartPole-v1");
  Collection calm(job, {});
  Collection frozen(job, {.count = 1, .timeout_s = 2});
  EXPECT_TRUE(Equal(frozen.Rounds(2).value(), calm.Rounds(2).value()));
  Signal(frozen, 0, SIGSTOP);
  EXPECT_TRUE(Equal(frozen.Rounds(2).value(), calm.Rounds(2).value()));
  EXPECT_THAT(frozen.Reasons("actor_lost"),
              Contains("nothing was heard for 2 s"));
  EXPECT_FALSE(test::IsRunning(frozen.Numbers("actor_lost", "pid").at(0)));
}

TEST(Faults, AnExceptionThatDoesNotRecurChangesNothing) {
  Collection collection(FaultyJob("throw", /*once=*/true), {.count = 2});
  EXPECT_TRUE(Equal(collection.Rounds(5).value(), Unharmed()));
  EXPECT_THAT(collection.Reasons("shard_failed"),
              ElementsAre("the simulator broke"));
}

TEST(Faults, NorDoesACrash) {
  Collection collection(FaultyJob("crash", /*once=*/true), {.count = 1});
  EXPECT_TRUE(Equal(collection.Rounds(5).value(), Unharmed()));
  EXPECT_EQ(collection.Reasons("actor_lost").size(), 1);
}

TEST(Faults, NorDoesAStepThatNeverEnds) {
  Collection collection(FaultyJob("hang", /*once=*/true),
                        {.count = 1, .timeout_s = 2, .step_timeout_s = 4});
  EXPECT_TRUE(Equal(collection.Rounds(5).value(), Unharmed()));
  // Its heartbeats went on all the while.
  EXPECT_THAT(collection.Reasons("actor_lost"),
              Contains(HasSubstr("stuck for 4 s in a step of shard")));
}

TEST(Faults, AnExceptionThatRecursReachesTheCaller) {
  for (const int actors : {0, 2}) {
    Collection collection(FaultyJob("throw", /*once=*/false),
                          {.count = actors});
    ASSERT_OK(collection.Rounds(2));
    const absl::Status failure = collection.Rounds(1).status();
    EXPECT_THAT(std::string(failure.message()),
                testing::ContainsRegex(
                    "^shard [0-3] failed .*at unroll 2: the simulator broke$"));
    EXPECT_EQ(collection.Rounds(1).status(), failure);
  }
}

TEST(Faults, AShardThatKeepsCrashingEndsTheJob) {
  Collection collection(FaultyJob("crash", /*once=*/false), {.count = 1});
  EXPECT_TRUE(Failed(
      collection.Rounds(3), StatusCode::kAborted,
      "shard 0 failed 4 times in a row at unroll 2: its actor was lost"));
}

std::set<int64_t> Restarted(Collection& collection) {
  std::set<int64_t> shards;
  for (const UnrollOrigin& origin : collection.collector().origins()) {
    if (origin.restarted) shards.insert(origin.shard);
  }
  return shards;
}

TEST(Faults, ShardsWithoutSnapshotsRestartAndSaySo) {
  Collection collection(SmallJob("Counter", {{"snapshots", "false"}}),
                        {.count = 2});
  ASSERT_OK(collection.Rounds(1));
  Signal(collection, 0, SIGKILL);
  // Row 1 of each shard has episodes of 3 steps, so after 10 it has counted
  // to 1.
  const at::Tensor counts =
      collection.Rounds(1).value()["observation"].view({4, 3, 10});
  const std::set<int64_t> restarted = Restarted(collection);
  EXPECT_EQ(restarted.size(), 2);
  EXPECT_THAT(collection.Numbers("shard_restarted", "shard"),
              testing::IsSupersetOf(restarted));
  for (int64_t shard = 0; shard < 4; ++shard) {
    EXPECT_EQ(counts[shard][1][0].item<float>(),
              restarted.contains(shard) ? 0 : 1);
  }
  EXPECT_THAT(collection.Reasons("shard_restarted"),
              testing::Each("it has no snapshot"));
  // The replacement takes them over, unless it was in time to get them at once.
  ASSERT_TRUE(Eventually(
      [&] { return collection.Numbers("actor_joined", "pid").size() == 3; }));
  ASSERT_OK(collection.Rounds(1));
  EXPECT_THAT(Restarted(collection), testing::IsSubsetOf(restarted));
  ASSERT_OK(collection.Rounds(1));
  EXPECT_THAT(Restarted(collection), testing::IsEmpty());
}

TEST(Faults, VisitorsThatAreNoActorsAreTurnedAway) {
  const Job job = SmallJob("CartPole-v1");
  Collection calm(job, {});
  Collection visited(job, {.count = 1});
  const TensorDict first = visited.Rounds(1).value();
  const auto answer_to = [&](const std::string& bytes) {
    const test::LoopbackClient client(
        internal::Address::Parse(visited.collector().address()).value().port);
    client.Send(bytes);
    return client.ReadToEnd();
  };
  const auto bytes_of = [](const internal::Message& message) {
    return test::BytesOf(internal::SealMessage(message));
  };
  const std::string hello =
      bytes_of(internal::HelloMessage{.host = "elsewhere"});
  const std::string ready = bytes_of(internal::ReadyMessage{
      .build = internal::ThisBuild(), .platform = "another CPU"});

  EXPECT_THAT(answer_to("GET /index.html HTTP/1.1\r\n\r\n"),
              testing::StartsWith("TNDM"));
  EXPECT_THAT(answer_to(ready), HasSubstr("did not begin with a greeting"));
  EXPECT_THAT(answer_to(hello + hello), HasSubstr("out of turn"));
  EXPECT_THAT(answer_to(hello + ready +
                        bytes_of(internal::UnrollMessage{.data = first})),
              HasSubstr("does not fit the job"));
  EXPECT_THAT(visited.Reasons("actor_differs"),
              ElementsAre(HasSubstr("it has another CPU")));

  EXPECT_TRUE(Equal(first, calm.Rounds(1).value()));
  EXPECT_TRUE(Equal(visited.Rounds(2).value(), calm.Rounds(2).value()));
}

TEST(Faults, WaitingForActorsHasADeadline) {
  Collection collection(SmallJob("CartPole-v1"),
                        {.remote_only = true, .start_timeout_s = 1});
  EXPECT_TRUE(
      Failed(collection.Rounds(1), StatusCode::kDeadlineExceeded,
             "tandem actor --connect " + collection.collector().address()));
}

}  // namespace
}  // namespace tandem
