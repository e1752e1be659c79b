// Runs with several learners, and with the collective transport.
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <list>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/distributed/net/sockets.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

using testing::HasSubstr;

// Two ranks as a launcher would start them, each with further overrides of its
// own.
class Launched {
 public:
  explicit Launched(const Words& both, const std::array<Words, 2>& each = {}) {
    const auto [socket, store] =
        internal::ListeningSocket({.host = "127.0.0.1"}).value();
    close(socket);
    const std::filesystem::path folder = NewFolder();
    for (const int rank : {0, 1}) {
      ranks_.emplace_back(
          Joined(both, each[rank]),
          Setting{.folder = folder,
                  .wrapper = {"env", absl::StrCat("RANK=", rank),
                              "WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1",
                              absl::StrCat("MASTER_PORT=", store.port)}});
    }
  }

  Training& operator[](int rank) {
    return rank == 0 ? ranks_.front() : ranks_.back();
  }

  void ExpectBothEnd(int status, const std::string& message) {
    for (Training& rank : ranks_) {
      EXPECT_EQ(rank.Wait(), status) << rank.Stderr();
      EXPECT_THAT(rank.Stderr(), HasSubstr(message));
    }
  }

 private:
  std::list<Training> ranks_;
};

const std::string& DigestOfTwo() {
  static const std::string digest =
      Training(Brief({"learners.count=2", "actors.count=0"})).Digest();
  return digest;
}

TEST(Learners, GiveTheSameWeightsHoweverTheyAreStartedAndServed) {
  Training local(Brief({"learners.count=2", "actors.count=2"}));
  EXPECT_EQ(local.Digest(), DigestOfTwo());
  EXPECT_EQ(local.Summary().at("actors_joined"), 4);
  EXPECT_EQ(local.Metrics().size(), 8);

  Launched launched(Brief(),
                    {Words{"actors.count=0"}, Words{"actors.count=1"}});
  EXPECT_EQ(launched[0].Digest(), DigestOfTwo());
  EXPECT_EQ(launched[1].Wait(), 0);
  EXPECT_THAT(launched[1].Stderr(), testing::Not(HasSubstr("frames")));
  EXPECT_EQ(launched[0].Stdout() + launched[1].Stdout(), "");
}

// To the end, since the score part of the way is a matter of rounding.
TEST(Learners, ThreeWithUnequalSharesLearnCartPole) {
  EXPECT_GE(Training({"learners.count=3", "actors.count=0", "ppo.epochs=10"})
                .Summary()
                .at("eval_return_mean")
                .get<double>(),
            475);
}

TEST(Learners, OneRemoteActorServesBothAndMoreAreSharedOut) {
  for (const int count : {1, 3}) {
    Training run(Brief({"learners.count=2", "actors.remote_only=true",
                        absl::StrCat("actors.min_count=", count)}));
    std::list<Tandem> actors;
    for (int i = 0; i < count; ++i) {
      actors.emplace_back(
          Words{"actor", "--connect",
                run.AwaitEvent("listening", i % 2).at("address")});
    }
    EXPECT_EQ(run.Digest(), DigestOfTwo());
    for (Tandem& actor : actors) EXPECT_EQ(actor.Wait(), 0) << actor.Stderr();
    EXPECT_EQ(run.Events("actor_joined").size(), 2 * count);
    EXPECT_EQ(run.Summary().at("actors_lost"), 0);
  }
}

TEST(Learners, ASignalToOneStopsAndSavesAll) {
  Launched run({"total_frames=1e9"});
  run[0].AwaitAnUpdate();
  ASSERT_EQ(kill(run[1].pid(), SIGTERM), 0);
  run.ExpectBothEnd(128 + SIGTERM, "interrupted");
  EXPECT_EQ(run[0].Events("checkpoint").at(0).at("frames"),
            run[0].Metrics().back().at("frames"));
}

TEST(Learners, EvenWhileTheOtherWaitsForAnActor) {
  Launched run({}, {Words{"actors.remote_only=true"}, Words{"actors.count=1"}});
  run[0].AwaitEvent("actor_joined");
  ASSERT_EQ(kill(run[1].pid(), SIGTERM), 0);
  run.ExpectBothEnd(128 + SIGTERM, "interrupted");
}

TEST(Learners, ACheckpointThatIsDueOnOneIsMadeByAll) {
  Launched run(Brief(), {Words{}, Words{"checkpoint.every_s=1e-9"}});
  EXPECT_EQ(run[0].Digest(), DigestOfTwo());
  EXPECT_EQ(run[0].Events("checkpoint").size(), 8);
}

Words FaultOnce(const std::string& fault) {
  return Brief({"env.id=Faulty", "env.args={at: 40, fault: " + fault + "}",
                "env.args.once=" + (NewFolder() / "happened").string(),
                "eval.max_steps=9"});
}

TEST(Learners, NaNOrAFailingShardOnOneStopsAll) {
  Launched diverging(FaultOnce("inf"));
  diverging.ExpectBothEnd(1, "training diverged");
  EXPECT_THAT(diverging[0].Events("checkpoint"), testing::IsEmpty());

  Launched failing(Joined(FaultOnce("throw"), {"actors.count=0"}));
  failing.ExpectBothEnd(1, "failed at unroll 1: the simulator broke");
  EXPECT_EQ(failing[0].Events("checkpoint").at(0).at("frames"), 256);
}

TEST(Learners, OneThatWaitsForAnActorIsNotDead) {
  Training run(Joined(
      FaultOnce("hang"),
      {"learners.count=2", "learners.timeout_s=2", "actors.step_timeout_s=4"}));
  EXPECT_EQ(run.Summary().at("actors_lost"), 1);
}

TEST(Learners, OneThatIsKilledOrFrozenEndsTheOther) {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    for (const int victim : {0, 1}) {
      Launched run(
          {"total_frames=1e9", "learners.timeout_s=3", "actors.count=0"});
      run[0].AwaitAnUpdate();
      ASSERT_EQ(kill(run[victim].pid(), signal), 0);
      EXPECT_EQ(run[1 - victim].Wait(), 1);
      EXPECT_THAT(run[1 - victim].Stderr(),
                  HasSubstr(absl::StrCat("rank ", victim, " was lost")));
    }
  }
}

TEST(Learners, MustHaveOneConfig) {
  Launched run(Brief(), {Words{}, Words{"optimizer.lr=0.5"}});
  run.ExpectBothEnd(
      2,
      R"(rank 1: its config has "optimizer.lr=0.5" where that of rank 0 has "optimizer.lr=0.001")");
  EXPECT_FALSE(std::filesystem::exists(run[0].out()));
}

TEST(Learners, OnesThatRoundDifferentlyArePointedOut) {
  Launched run(Brief(), {Words{}, Words{"kernels=false"}});
  run[0].Summary();
  EXPECT_EQ(run[0].Events("learners_differ").size(), 1);
}

TEST(Learners, TakeTheSameNumberOfStepsInAsyncMode) {
  Training run(Brief({"learners.count=2", "env.shards=5", "schedule.mode=async",
                      "schedule.max_lag=2", "total_frames=1e4"}));
  run.Summary();
  std::set<double> lags;
  for (const nlohmann::json& line : run.Metrics())
    lags.insert(line.at("lag_max").get<double>());
  EXPECT_THAT(*lags.rbegin(), testing::AnyOf(1, 2));
}

TEST(CollectiveTransport, GivesTheWeightsThatTcpDoes) {
  EXPECT_EQ(Training(Brief({"actors.transport=collective", "learners.count=2"}))
                .Digest(),
            DigestOfTwo());
  Training run(Brief({"actors.transport=collective", "schedule.lag=1",
                      "actors.count=1", "actors.min_count=2"}));
  Tandem remote({"actor", "--run-dir", run.out()});
  EXPECT_EQ(run.Digest(), Training(Brief({"schedule.lag=1"})).Digest());
  EXPECT_EQ(remote.Wait(), 0) << remote.Stderr();
}

TEST(CollectiveTransport, TheLossOfAMemberEndsTheJobReadyToResume) {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    const Words job = Brief({"actors.transport=collective", "decay_frames=2000",
                             "resume=true", "actors.timeout_s=3"});
    Training run(Joined(job, {"total_frames=1e9"}));
    run.AwaitAnUpdate();
    ASSERT_EQ(kill(run.AwaitEvent("actor_joined").at("pid"), signal), 0);
    ASSERT_EQ(run.Wait(), 1);
    EXPECT_THAT(run.Stderr(),
                HasSubstr("cannot go on without any of its actors"));
    const int64_t frames = run.Metrics().back().at("frames");
    const Words rest =
        Joined(job, {absl::StrCat("total_frames=", frames + 500)});
    EXPECT_EQ(Training(rest, {.folder = run.folder()}).Digest(),
              Training(Joined(rest, {"actors.count=0"})).Digest());
    EXPECT_EQ(run.Events("resumed").at(0).at("frames"), frames);
  }
}

}  // namespace
}  // namespace tandem::test
