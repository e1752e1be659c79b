// Learners and actors that are started by hand, signalled or killed.

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

using testing::HasSubstr;

std::string UsualDigest(const Words& overrides) {
  Words alone = overrides;
  alone.emplace_back("actors.count=0");
  return Training(alone).Summary().at("weights_sha256");
}

Words JoinWords(const Training& run) {
  return {"actor", "--run-dir", run.out()};
}

// It waits for nothing, so the learner must be listening.
Words ImpatientWords(const Training& run) {
  return {"actor", "--connect", run.AwaitEvent("listening").at("address"),
          "--wait", "0"};
}

TEST(Processes, AnActorStartedByHandGivesTheUsualWeights) {
  Training run(Brief({"actors.remote_only=true"}));
  const std::string address = run.AwaitEvent("listening").at("address");
  Tandem actor({"actor", "--connect", address});
  EXPECT_EQ(run.Summary().at("weights_sha256"), UsualDigest(Brief()));
  EXPECT_EQ(actor.Wait(), 0) << actor.Stderr();
  EXPECT_EQ(run.AwaitEvent("actor_joined").at("pid"), actor.pid());
  EXPECT_THAT(run.Stderr(), HasSubstr("tandem actor --connect " + address));

  Tandem late(JoinWords(run));
  EXPECT_EQ(late.Wait(), 1);
  EXPECT_THAT(late.Stderr(), HasSubstr("has ended"));
}

TEST(Processes, ARunWaitsForTheSuccessorOfItsOnlyActor) {
  const std::string once =
      "env.args.once=" + (NewFolder() / "happened").string();
  Training run(
      Brief({"actors.remote_only=true", "env.id=Faulty",
             "env.args={fault: crash, at: 100}", once, "eval.max_steps=9"}));
  EXPECT_EQ(Tandem(JoinWords(run)).Wait(), -SIGKILL);
  EXPECT_EQ(Tandem(JoinWords(run)).Wait(), 0);
  const nlohmann::json summary = run.Summary();
  EXPECT_EQ(summary.at("weights_sha256"),
            UsualDigest(Brief({"env.id=Faulty", "eval.max_steps=9"})));
  EXPECT_EQ(summary.at("actors_joined"), 2);
  EXPECT_EQ(summary.at("actors_lost"), 1);
}

TEST(Processes, AnActorMayComeFirstAndOutlastsInterruptions) {
  const Setting setting;
  Tandem actor({"actor", "--run-dir", setting.folder / "run"});
  const Words job =
      Brief({"actors.remote_only=true", "resume=true", "decay_frames=2000"});
  int64_t frames = 0;
  for (size_t attempt = 0; const int signal : {SIGTERM, SIGKILL}) {
    Training run(Joined(job, {"total_frames=1e9"}), setting);
    EXPECT_EQ(run.AwaitEvent("actor_joined", attempt++).at("pid"), actor.pid());
    run.AwaitAnUpdate();
    ASSERT_EQ(kill(run.pid(), signal), 0);
    run.Wait();
    frames = run.Events("checkpoint").at(0).at("frames");
  }

  Training last(Joined(job, {absl::StrCat("total_frames=", frames + 500)}),
                setting);
  last.Summary();
  EXPECT_EQ(actor.Wait(), 0) << actor.Stderr();
  EXPECT_THAT(
      actor.Stderr(),
      HasSubstr(
          "the learner hung up: the collection was cancelled; trying again"));
}

TEST(Processes, ASignalEndsTheRunAndItsActors) {
  for (const int signal : {SIGINT, SIGTERM}) {
    for (const bool whole_group : {false, true}) {
      SCOPED_TRACE(
          absl::StrCat("signal ", signal, whole_group ? " to all" : ""));
      Training run({"total_frames=1e9"});
      run.AwaitAnUpdate();
      ASSERT_EQ(kill(whole_group ? -run.pid() : run.pid(), signal), 0);
      EXPECT_EQ(run.Wait(), 128 + signal) << run.Stderr();
      EXPECT_EQ(run.AwaitEvent("stopped").at("reason"), "interrupted");
      EXPECT_FALSE(std::filesystem::exists(run.out() / "summary.json"));
      for (const nlohmann::json& actor : run.Events("actor_joined"))
        EXPECT_FALSE(IsRunning(actor.at("pid")));
    }
  }
}

TEST(Processes, ASignalBeforeTheFirstUpdateSaysThatNothingIsSaved) {
  Training run({"actors.remote_only=true"});
  run.AwaitEvent("listening");
  ASSERT_EQ(kill(run.pid(), SIGTERM), 0);
  EXPECT_EQ(run.Wait(), 128 + SIGTERM);
  EXPECT_THAT(run.Stderr(), HasSubstr("there is no checkpoint yet"));
}

TEST(Processes, NoActorOutlivesALearnerThatIsKilled) {
  const Training run({"total_frames=1e9", "actors.count=1"});
  const int64_t local = run.AwaitEvent("actor_joined").at("pid");
  Tandem remote(ImpatientWords(run));
  run.AwaitEvent("actor_joined", 1);
  ASSERT_EQ(kill(run.pid(), SIGKILL), 0);
  EXPECT_EQ(remote.Wait(), 1);
  EXPECT_THAT(remote.Stderr(), HasSubstr("lost the learner"));
  EXPECT_TRUE(Eventually([&] { return !IsRunning(local); }));
}

TEST(Processes, AnActorGivesUpOnAFrozenLearner) {
  const Training run(
      {"total_frames=1e9", "actors.remote_only=true", "actors.timeout_s=2"});
  Tandem actor(ImpatientWords(run));
  run.AwaitAnUpdate();
  ASSERT_EQ(kill(run.pid(), SIGSTOP), 0);
  EXPECT_EQ(actor.Wait(), 1);
  EXPECT_THAT(actor.Stderr(), HasSubstr("nothing was heard for 2 s"));
}

TEST(Processes, ASimulatorsExceptionReachesTheUserAndTheActors) {
  Training run(
      {"env.id=Faulty", "env.args.fault=throw", "actors.remote_only=true"});
  Tandem actor(JoinWords(run));
  for (Process* process : std::initializer_list<Process*>{&run, &actor}) {
    EXPECT_EQ(process->Wait(), 1);
    EXPECT_THAT(
        process->Stderr(),
        HasSubstr("failed 4 times in a row at unroll 0: the simulator broke"));
  }
}

TEST(Processes, NaNEndsTheRunWithoutASummary) {
  for (const auto& [fault, cause] :
       {std::pair("env.args.fault=inf", "training diverged"),
        {"env.args.fault=nan", R"(shard .*"next/reward" the value -?nan)"}}) {
    Training run({"env.id=Faulty", "env.args.at=40", fault});
    EXPECT_EQ(run.Wait(), 1);
    EXPECT_THAT(run.Stderr(), testing::ContainsRegex(cause));
    EXPECT_EQ(run.Metrics().size(), 1);
    EXPECT_FALSE(std::filesystem::exists(run.out() / "summary.json"));
  }
}

}  // namespace
}  // namespace tandem::test
