// What a job meets on a cluster: signals, limits, strangers, and learners that
// die or hang.

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <list>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/base/memory.h"
#include "tandem/distributed/net/address.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/loopback_client.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

void AwaitMoreUpdates(const Training& run) {
  const size_t updates = run.Metrics().size();
  ASSERT_TRUE(Eventually([&] { return run.Metrics().size() > updates + 1; }));
}

TEST(Cluster, AReplacementThatCannotStartIsTriedAgainWhileOthersCollect) {
  const fs::path busy = NewFolder() / "busy";
  const Training run({"total_frames=1e9", "env.id=Faulty", "env.shards=1",
                      "env.args.busy=" + busy.string()});
  run.AwaitAnUpdate();
  // Either of the first two may have the shard, but a replacement is the spare.
  ASSERT_EQ(kill(run.AwaitEvent("actor_joined").at("pid"), SIGKILL), 0);
  const pid_t spare = run.AwaitEvent("actor_joined", 2).at("pid");
  AwaitMoreUpdates(run);
  WriteFile(busy, "");
  ASSERT_EQ(kill(spare, SIGKILL), 0);
  EXPECT_THAT(
      run.AwaitEvent("actor_refused", 4).at("reason").get<std::string>(),
      HasSubstr("licence server"));
  fs::remove(busy);
  run.AwaitEvent("actor_joined", 3);
  AwaitMoreUpdates(run);
}

TEST(Cluster, HangingUpAndSlurmsWarningSaveACheckpointUnlessIgnored) {
  for (const int signal : {SIGHUP, SIGUSR1}) {
    Training run({"total_frames=1e9"},
                 {.wrapper = {"env", "--default-signal"}});
    run.AwaitAnUpdate();
    ASSERT_EQ(kill(-run.pid(), signal), 0);
    EXPECT_EQ(run.Wait(), 128 + signal) << run.Stderr();
    EXPECT_EQ(run.Events("checkpoint").size(), 1);
  }
  const Training run({"total_frames=1e9"},
                     {.wrapper = {"env", "--ignore-signal=HUP"}});
  run.AwaitAnUpdate();
  ASSERT_EQ(kill(-run.pid(), SIGHUP), 0);
  AwaitMoreUpdates(run);
}

TEST(Cluster, NoProcessKeepsAFileInSharedMemory) {
  const Training run({"total_frames=1e9"});
  run.AwaitAnUpdate();
  for (const int64_t pid :
       {int64_t{run.pid()},
        run.AwaitEvent("actor_joined").at("pid").get<int64_t>()}) {
    EXPECT_FALSE(fs::exists(
        absl::StrCat("/dev/shm/__KMP_REGISTERED_LIB_", pid, "_", getuid())));
  }
}

TEST(Cluster, AJobThatIsTooLargeIsRefusedBeforeItIsBuilt) {
  const auto refused = [](const Words& overrides, const char* message) {
    ExpectFailure(Training(overrides), 2, message);
  };
  refused({"model.hidden=[16384, 16384, 16384]"},
          "would take 2048 MiB of weights");
  refused({"env.shards=65536", "env.envs_per_shard=65536"},
          "the rounds held at one time");
  refused({"ppo.epochs=1e9"}, "ppo.epochs");
  // Two pictures in each of 32 steps of two environments, in the two rounds
  // that are held. Each learner's half would fit by itself.
  const int64_t shards = internal::PhysicalMemory() /
                         (int64_t{512} * 512 * 3 * 2 * 32 * 2 * 2) * 3 / 2;
  refused({"env.id=Camera-v0", "env.args.size=512", "learners.count=2",
           absl::StrCat("env.shards=", shards)},
          "the rounds held at one time");
}

TEST(Cluster, FinalWeightsThatAreDamagedAreSetAsideAsARunResumes) {
  Training first(Brief({"decay_frames=2000", "total_frames=1000"}));
  first.Summary();
  ASSERT_TRUE(fs::remove(first.out() / "weights/policy/meta.json"));
  Training second(Brief({"resume=true"}), {.folder = first.folder()});
  EXPECT_EQ(second.Digest(), Training(Brief({"decay_frames=2000"})).Digest());
  EXPECT_EQ(second.Events("weights_damaged").at(0).at("path"),
            "run/weights.damaged");
  EXPECT_TRUE(fs::exists(first.out() / "weights.damaged/policy/parameters"));
}

TEST(Cluster, StrangersLeaveDescriptorsForCheckpoints) {
  const Training run(
      {"total_frames=1e9", "checkpoint.every_s=1e-9"},
      {.wrapper = {"sh", "-c", R"(ulimit -n 256 && exec "$@")", "sh"}});
  const uint16_t port =
      internal::Address::Parse(
          run.AwaitEvent("listening").at("address").get<std::string>())
          ->port;
  std::list<LoopbackClient> crowd;
  while (crowd.size() < 260) crowd.emplace_back(port);
  for (int i = 0; i < 3; ++i) AwaitMoreUpdates(run);
}

TEST(Cluster, MetricsGoOnInANewFileIfTheirsIsMoved) {
  const Training run({"total_frames=1e9"});
  run.AwaitAnUpdate();
  fs::rename(run.out() / "metrics.jsonl", run.out() / "older");
  ASSERT_TRUE(
      Eventually([&] { return fs::exists(run.out() / "metrics.jsonl"); }));
  AwaitMoreUpdates(run);
}

TEST(Cluster, PathsAreExpandedAsAShellWould) {
  const fs::path home = NewFolder();
  const auto train = [&](const std::string& out, const Words& more = {}) {
    const std::string config = WriteFile(
        NewFolder() / "my.yaml",
        "env: {id: CartPole-v1}\ntotal_frames: 1\neval: {episodes: 1}\nout: " +
            out);
    return Tandem(Joined({"train", config}, more), home,
                  {"env", "HOME=" + home.string(),
                   "SCRATCH=" + (home / "s").string()})
        .Wait();
  };
  EXPECT_EQ(train("~/a$"), 0);
  EXPECT_EQ(train("$SCRATCH/b"), 0);
  EXPECT_EQ(train("${SCRATCH}c"), 0);
  EXPECT_EQ(train("x", {"out=$SCRATCH"}), 0);
  EXPECT_EQ(train("$NO_SUCH_VARIABLE/d"), 2);
  for (const char* folder : {"a$", "s/b", "sc", "$SCRATCH"})
    EXPECT_TRUE(fs::exists(home / folder / "summary.json")) << folder;
  ExpectRefusal({"train", ShippedConfig("cartpole_ppo"), "--seed", "3"},
                "given as seed=VALUE");
}

TEST(Cluster, OneLearnerRunsAloneInAShellThatSrunHasStarted) {
  Training run(Brief({"learners.count=1"}),
               {.wrapper = {"env", "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0",
                            "SLURM_STEP_NODELIST=localhost"}});
  EXPECT_EQ(run.Digest(), Training(Brief()).Digest());
}

TEST(Cluster, ServesMetricsAndHealthOnLoopback) {
  const Training run({"total_frames=1e9", "log.prometheus=0"});
  const internal::Address address =
      internal::Address::Parse(
          run.AwaitEvent("serving_metrics").at("address").get<std::string>())
          .value();
  ASSERT_EQ(address.host, "127.0.0.1");
  const auto ask = [&](const std::string& request) {
    const LoopbackClient client(address.port);
    client.Send(request + " HTTP/1.1\r\nHost: localhost\r\n\r\n");
    return client.ReadToEnd();
  };
  std::list<LoopbackClient> idle;
  while (idle.size() < 20) idle.emplace_back(address.port);
  AwaitMoreUpdates(run);
  EXPECT_THAT(
      ask("GET /metrics"),
      testing::AllOf(testing::StartsWith("HTTP/1.1 200"),
                     testing::ContainsRegex(
                         "# TYPE tandem_frames gauge\ntandem_frames [1-9]"),
                     HasSubstr("\ntandem_actors 2\n"),
                     HasSubstr("\ntandem_healthy 1\n")));
  EXPECT_THAT(ask("GET /healthz?x"), testing::EndsWith("\r\n\r\nok\n"));
  EXPECT_THAT(ask("GET /config.yaml"), testing::StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(ask("POST /metrics"), testing::StartsWith("HTTP/1.1 501"));
  ExpectFailure(Training({"log.prometheus=" + address.ToString()}), 1,
                "log.prometheus: ");
}

// The learner that has started the nth actor of rank 1.
pid_t SecondLearner(const Training& run, size_t nth) {
  std::vector<int64_t> actors;
  EXPECT_TRUE(Eventually([&] {
    actors.clear();
    for (const nlohmann::json& event : run.Events("actor_joined")) {
      if (event.at("rank") == 1) actors.push_back(event.at("pid"));
    }
    return actors.size() > nth;
  }));
  std::ifstream status(absl::StrCat("/proc/", actors.at(nth), "/status"));
  for (std::string word; status >> word && word != "PPid:";) {
  }
  pid_t parent = 0;
  status >> parent;
  return parent;
}

TEST(Restarts, BringBackAKilledLearnerAsOftenAsAllowed) {
  Training run({"total_frames=1e9", "learners={count: 2, restarts: 2}",
                "actors.count=1", "checkpoint.every_frames=1000"});
  for (size_t attempt = 0; attempt < 3; ++attempt) {
    const pid_t learner = SecondLearner(run, attempt);
    ASSERT_GT(learner, 1);
    run.AwaitEvent("checkpoint", run.Events("checkpoint").size());
    ASSERT_EQ(kill(learner, SIGKILL), 0);
  }
  EXPECT_EQ(run.Wait(), 1);
  EXPECT_THAT(run.Stderr(), HasSubstr("rank 1 was lost"));
  EXPECT_EQ(run.Events("learners_restarted").size(), 2);
  EXPECT_EQ(run.Events("resumed").size(), 2);
}

Words Faulting(const std::string& fault, const Words& more) {
  return Brief(
      Joined({"env.id=Faulty", "env.args={at: 100, fault: " + fault + "}",
              "eval.max_steps=9",
              "env.args.once=" + (NewFolder() / "happened").string(),
              "checkpoint.every_frames=500"},
             more));
}

TEST(Restarts, KeepRemoteActorsAndEndOnTheWeightsOfACalmRun) {
  const Words job = {"learners.count=2", "total_frames=20000", "ppo.epochs=2",
                     "checkpoint.every_frames=1000"};
  Training run(Joined(job, {"learners.restarts=1", "actors.remote_only=true"}));
  std::string address;
  for (size_t i = 0; address.empty(); ++i) {
    if (const nlohmann::json event = run.AwaitEvent("listening", i);
        event.at("rank") == 0)
      address = event.at("address");
  }
  pid_t learner = 0;
  std::ifstream(
      absl::StrCat("/proc/", run.pid(), "/task/", run.pid(), "/children")) >>
      learner;
  ASSERT_GT(learner, 1);
  Tandem actor({"actor", "--connect", address});
  run.AwaitEvent("checkpoint");
  ASSERT_EQ(kill(learner, SIGKILL), 0);
  EXPECT_EQ(run.Digest(), Training(Joined(job, {"actors.count=0"})).Digest());
  EXPECT_EQ(run.Events("learners_restarted").size(), 1);
  EXPECT_EQ(actor.Wait(), 0) << actor.Stderr();
}

TEST(Restarts, DoNotRepeatAShardThatFails) {
  Training run(Faulting(
      "throw", {"learners={count: 2, restarts: 5}", "actors.count=0"}));
  EXPECT_EQ(run.Wait(), 1);
  EXPECT_THAT(run.Events("learners_restarted"), testing::IsEmpty());
}

TEST(Deadline, EndsALearnerThatIsStuckAndSaysWhere) {
  Training run(
      Faulting("hang", {"learners.stuck_timeout_s=3", "actors.count=0"}));
  EXPECT_EQ(run.Wait(), 1);
  const std::string where = "rank 0 is stuck collecting for update 4";
  EXPECT_THAT(run.Stderr(), HasSubstr(where));
  EXPECT_THAT(run.Events("learner_stuck").at(0).at("reason").get<std::string>(),
              HasSubstr(where));
}

}  // namespace
}  // namespace tandem::test
