// Checkpoints, signals and resume=true.
#include <csignal>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// A run of eight updates whose schedules do not depend on where it stops.
Words Resumable(const Words& more = {}) {
  return Joined(Brief({"decay_frames=2000", "resume=true"}), more);
}

std::vector<nlohmann::json> Untimed(std::vector<nlohmann::json> metrics) {
  for (nlohmann::json& line : metrics) {
    for (const char* time : {"wall_s", "wait_s", "update_s", "communicate_s"})
      line.erase(time);
  }
  return metrics;
}

std::set<std::string> Checkpoints(const Training& run) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(run.out() / "checkpoints")) {
    names.insert(entry.path().filename());
  }
  return names;
}

TEST(Resume, KeepsTheCheckpointsCaptureUnlessItIsGiven) {
  Training first(Resumable({"capture=false", "total_frames=500"}));
  first.Summary();
  Training second(Resumable(), {.folder = first.folder()});
  second.Summary();
  EXPECT_THAT(ReadFile(second.out() / "config.yaml"),
              HasSubstr("capture: false"));
}

TEST(Resume, GoesOnExactlyWithOtherActorsAndMoreFrames) {
  for (const Words& job : std::vector<Words>{
           {},
           {"schedule.lag=2", "model.id=memory",
            "env.transforms=[RunningObservationNorm, RunningReturnNorm]"},
           {"learners.count=2", "schedule.lag=1"}}) {
    SCOPED_TRACE(testing::PrintToString(job));
    Training calm(Resumable(job));
    const fs::path folder = NewFolder();
    for (const Words& stage :
         std::vector<Words>{{"total_frames=200", "actors.count=0"},
                            {"total_frames=1200", "actors.count=3"}}) {
      Training(Resumable(Joined(job, stage)), {.folder = folder}).Summary();
    }
    Training last(Resumable(Joined(job, {"actors.count=0"})),
                  {.folder = folder});
    EXPECT_EQ(last.Digest(), calm.Digest());
    EXPECT_EQ(Untimed(last.Metrics()), Untimed(calm.Metrics()));
    EXPECT_EQ(last.Events("resumed").at(1).at("frames"), 1280);
    EXPECT_THAT(last.Events("resume_differs"), testing::IsEmpty());
  }
}

TEST(Resume, ALongerRunKeepsItsHorizonAndAFinishedOneStaysAsItIs) {
  Training first(Brief({"total_frames=1024"}));
  const std::string digest = first.Digest();
  EXPECT_EQ(Training(Brief({"total_frames=1024", "resume=true"}),
                     {.folder = first.folder()})
                .Digest(),
            digest);
  Training longer(Brief({"resume=true"}), {.folder = first.folder()});
  EXPECT_EQ(longer.Digest(), Training(Brief({"decay_frames=1024"})).Digest());
  EXPECT_THAT(longer.Stderr(),
              HasSubstr("optimizer.lr_decay and ppo.clip_epsilon_decay will "
                        "have run out at 1024 frames"));

  Training stretched(
      Brief({"resume=true", "total_frames=3000", "decay_frames=3000"}),
      {.folder = first.folder()});
  stretched.Summary();
  EXPECT_GT(stretched.Metrics().back().at("lr"), 0);
  EXPECT_THAT(stretched.Stderr(),
              HasSubstr(R"(decay_frames is "3000", and was "1024")"));
}

TEST(Resume, GoesOnSoundlyWithAnotherNumberOfLearners) {
  // Every episode lasts 5 steps, so each has a return of 5 only if it is
  // counted across the changes.
  const Words job = {"env.args.max_episode_steps=5", "env.shards=3",
                     "schedule.lag=1"};
  const fs::path folder = NewFolder();
  Training(Resumable(Joined(job, {"total_frames=500", "learners.count=2"})),
           {.folder = folder})
      .Summary();
  Training(Resumable(Joined(job, {"total_frames=1000", "learners.count=3",
                                  "actors.count=0"})),
           {.folder = folder})
      .Summary();
  Training last(Resumable(job), {.folder = folder});
  const int64_t frames = last.Summary().at("frames");
  int64_t episodes = 0;
  for (const nlohmann::json& line : last.Metrics()) {
    EXPECT_EQ(line.at("episode_return_mean"), 5);
    episodes += line.at("episodes").get<int64_t>();
  }
  EXPECT_EQ(episodes, frames / 6 / 5 * 6);
  EXPECT_THAT(last.Stderr(),
              HasSubstr(R"(learners.count is "1", and was "3")"));
}

TEST(Resume, ShardsWithoutSnapshotsRestartAndSaySo) {
  const Words job = {"env.id=Counter", "env.args.snapshots=false"};
  for (const char* actors : {"actors.count=0", "actors.count=1"}) {
    Training first(Resumable(Joined(job, {"total_frames=500", actors})));
    first.Summary();
    Training second(Resumable(Joined(job, {actors})),
                    {.folder = first.folder()});
    second.Summary();
    EXPECT_EQ(second.Events("shard_restarted").size(), 4);
  }
}

TEST(Resume, ASignalSavesWhatHasBeenLearned) {
  for (const auto& [signal, to_all, change] :
       {std::tuple(SIGINT, true, "learners.count=2"),
        std::tuple(SIGTERM, true, "learners.count=2"),
        std::tuple(SIGTERM, false, "actors.count=0")}) {
    SCOPED_TRACE(testing::Message() << signal << " " << change);
    Training run(Resumable({"total_frames=1e9", change}));
    run.AwaitAnUpdate();
    ASSERT_EQ(kill(to_all ? -run.pid() : run.pid(), signal), 0);
    // Launchers pass on a signal that the process has had already.
    kill(run.pid(), signal);
    ASSERT_EQ(run.Wait(), 128 + signal) << run.Stderr();
    const int64_t frames = run.Metrics().back().at("frames");
    EXPECT_EQ(run.Events("checkpoint").at(0).at("frames"), frames);
    EXPECT_THAT(run.Stderr(), HasSubstr("interrupted; to go on from frame " +
                                        std::to_string(frames) +
                                        ", set resume=true and out="));
    const Words rest =
        Resumable({"total_frames=" + std::to_string(frames + 500), change});
    Training resumed(rest, {.folder = run.folder()});
    EXPECT_EQ(Training(rest).Digest(), resumed.Digest());
  }
}

TEST(Resume, PastTheGracePeriodTheEarlierCheckpointStands) {
  const fs::path hung = NewFolder() / "hung";
  const Words job = {"env.id=Faulty", "env.args={fault: hang, at: 70}",
                     "env.args.once=" + hung.string(), "actors.count=0",
                     "eval.max_steps=9"};
  Training run(Resumable(
      Joined(job, {"checkpoint.every_frames=512", "checkpoint.grace_s=0.2"})));
  ASSERT_TRUE(Eventually([&] { return fs::exists(hung); }));
  ASSERT_EQ(kill(run.pid(), SIGTERM), 0);
  EXPECT_EQ(run.Wait(), 128 + SIGTERM);
  EXPECT_THAT(run.Stderr(), HasSubstr("not done within checkpoint.grace_s"));
  EXPECT_EQ(Training(Resumable(job), {.folder = run.folder()}).Digest(),
            Training(Resumable(job)).Digest());
  EXPECT_EQ(run.Events("resumed").at(0).at("frames"), 512);
}

TEST(Resume, ADamagedCheckpointGivesWayToTheOneBefore) {
  Training run(Resumable({"checkpoint.every_frames=500"}));
  const std::string digest = run.Digest();
  const std::vector<nlohmann::json> metrics = Untimed(run.Metrics());
  EXPECT_THAT(
      Checkpoints(run),
      testing::ElementsAre("000000001024", "000000001536", "000000002048"));
  WriteFile(run.out() / "checkpoints/000000002048/rank-0/episodes.memmap",
            std::string(128, 'x'));
  Training again(Resumable(), {.folder = run.folder()});
  EXPECT_EQ(again.Digest(), digest);
  EXPECT_EQ(Untimed(again.Metrics()), metrics);
  EXPECT_THAT(again.Stderr(),
              HasSubstr("episodes.memmap: it does not match its checksum"));
  EXPECT_EQ(again.Events("resumed").at(0).at("frames"), 1536);
}

TEST(Resume, AContradictionIsRefusedAndChangesNothing) {
  Training run(Resumable({"actors.count=0"}));
  const nlohmann::json summary = run.Summary();
  const std::string files = ReadFile(run.out() / "config.yaml") +
                            ReadFile(run.out() / "events.jsonl");
  for (const auto& [change, message] : std::map<std::string, const char*>{
           {"seed=1", R"("seed" is "1", and was "0" at the checkpoint)"},
           {"env.shards=2", "env.shards"},

           {"ppo.gamma=", "ppo.gamma"},
           {"model.hidden=[8]", "model.hidden"},
           {"env.transforms=[RewardSum]", "env.transforms.0.id"},
           {"schedule.mode=async", "schedule.mode"}}) {
    Training refused(Resumable({change}), {.folder = run.folder()});
    EXPECT_EQ(refused.Wait(), 2) << change;
    EXPECT_THAT(refused.Stderr(), HasSubstr(message));
  }
  EXPECT_EQ(run.Summary(), summary);
  EXPECT_EQ(ReadFile(run.out() / "config.yaml") +
                ReadFile(run.out() / "events.jsonl"),
            files);

  fs::remove_all(run.out() / "checkpoints");
  Training without(Resumable(), {.folder = run.folder()});
  EXPECT_EQ(without.Wait(), 2);
  EXPECT_THAT(without.Stderr(), HasSubstr("weights of a finished run"));
}

TEST(Resume, AFolderHasOneJobAtATimeAndNoStaleLock) {
  Training run(Resumable({"total_frames=1e9"}));
  run.AwaitAnUpdate();
  Training rival(Resumable(), {.folder = run.folder()});
  EXPECT_EQ(rival.Wait(), 2);
  EXPECT_THAT(rival.Stderr(), HasSubstr("another job is running"));
  ASSERT_EQ(kill(run.pid(), SIGKILL), 0);
  run.Wait();
  // There is no checkpoint yet, so it starts afresh.
  Training successor(Resumable(), {.folder = run.folder()});
  EXPECT_EQ(successor.Digest(), Training(Resumable()).Digest());
  EXPECT_EQ(successor.Metrics().size(), 8);
}

TEST(Resume, AFullDiskLosesNoCheckpoint) {
  Training first(Resumable({"total_frames=500"}));
  first.Summary();
  // No file may exceed 8 KiB, and a layer has 16. ThreadSanitizer maps a larger
  // file of its own, unless it finds no folder for it.
  Training cramped(
      Resumable({"checkpoint.keep=1", "actors.count=0"}),
      {.folder = first.folder(),
       .wrapper = {"sh", "-c", R"(trap "" XFSZ; ulimit -f 16; exec "$@")", "sh",
                   "env", "TMPDIR=/dev/null"}});
  EXPECT_EQ(cramped.Wait(), 1);
  EXPECT_THAT(cramped.Stderr(), HasSubstr("cannot save a checkpoint"));
  EXPECT_THAT(Checkpoints(first), testing::ElementsAre("000000000512"));
  EXPECT_EQ(Training(Resumable(), {.folder = first.folder()}).Digest(),
            Training(Resumable()).Digest());
}

TEST(Resume, ALossThatIsNotFiniteIsNeverSaved) {
  Training run({"env.id=Faulty", "env.args={fault: inf, at: 40}",
                "checkpoint.every_frames=1"});
  EXPECT_EQ(run.Wait(), 1);
  EXPECT_THAT(Checkpoints(run), testing::ElementsAre("000000000256"));
}

}  // namespace
}  // namespace tandem::test
