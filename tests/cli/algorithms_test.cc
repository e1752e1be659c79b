// What every algorithm keeps, and what each refuses.

#include <algorithm>
#include <array>
#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/memory.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

struct Case {
  std::string name;
  std::string config;
  Words words;
};

std::ostream& operator<<(std::ostream& out, const Case& given) {
  return out << given.name;
}

std::vector<Case> Cases() {
  const Words ppo = {"ppo.epochs=2", "ppo.minibatches=2"};
  // The buffer wraps, and the warm-up ends after the first checkpoint.
  const Words replay = {"replay.capacity=500", "replay.batch_size=17",
                        "replay.warmup_frames=200",
                        "replay.steps_per_frame=0.03", "model.hidden=[9]"};
  return {
      {"PpoWithGru", "cartpole_novelocity_gru",
       Joined(ppo, {"ppo.sequence_length=8"})},
      {"PpoWithLstmOnImages", "cartpole_ppo",
       Joined(ppo, {"env.id=Camera-v0", "model.recurrent=lstm",
                    "ppo.value_clip=0.1", "ppo.max_kl=0.01"})},
      {"Impala", "cartpole_impala", {"schedule.mode=sync", "schedule.lag=2"}},
      {"ImpalaWithGru",
       "cartpole_impala",
       {"schedule.mode=sync", "model.recurrent=gru", "impala.minibatches=2",
        "env.id=Pendulum-v1"}},
      {"Dqn", "cartpole_dqn",
       Joined(replay, {"dqn.target_every_steps=7", "dqn.epsilon_frames=900",
                       "replay.sampler=prioritized"})},
      {"DqnOnImages", "cartpole_dqn",
       Joined(replay,
              {"env.id=Camera-v0", "replay.folder=scratch", "schedule.lag=1"})},
      {"Sac", "pendulum_sac", Joined(replay, {"sac.n_steps=2"})}};
}

// Eight updates.
Words Quick(const Case& given, const Words& more) {
  return Joined(
      Joined({"total_frames=1024", "decay_frames=1024", "resume=true",
              "env.shards=4", "env.envs_per_shard=2", "unroll_length=16",
              "eval.episodes=2", "eval.max_steps=20", "log.every_updates=1",
              "actors.count=0"},
             given.words),
      more);
}

class EveryAlgorithm : public testing::TestWithParam<Case> {
 protected:
  static std::string Digest(const Words& more,
                            const fs::path& folder = NewFolder()) {
    return Training(Quick(GetParam(), more), GetParam().config,
                    {.folder = folder})
        .Digest();
  }
};

TEST_P(EveryAlgorithm, GivesTheSameWeightsForAnyActorsAndAcrossAResume) {
  const std::string calm = Digest({});
  EXPECT_EQ(Digest({"actors.count=3", "eval.every_frames=300"}), calm);
  const fs::path folder = NewFolder();
  EXPECT_NE(Digest({"total_frames=128"}, folder), calm);
  EXPECT_NE(Digest({"total_frames=640", "actors.count=1",
                    "checkpoint.every_frames=1", "checkpoint.keep=1"},
                   folder),
            calm);
  EXPECT_EQ(Digest({}, folder), calm);
  EXPECT_TRUE(!fs::exists(folder / "scratch") ||
              fs::is_empty(folder / "scratch"));
}

TEST_P(EveryAlgorithm, ResumesExactlyOnTwoLearnersWithDevices) {
  const Words placed = {"learners.count=2",
                        "learners.devices=[test:0, test:1]"};
  const fs::path folder = NewFolder();
  Digest(Joined(placed, {"total_frames=640"}), folder);
  EXPECT_EQ(Digest(placed, folder), Digest(placed));
}

INSTANTIATE_TEST_SUITE_P(, EveryAlgorithm, testing::ValuesIn(Cases()),
                         testing::PrintToStringParamName());

TEST(OffPolicy, ServesARemoteActorAndAnotherNumberOfLearners) {
  const Case sac = Cases().back();
  Training first(Quick(sac, {"total_frames=384", "actors.remote_only=true"}),
                 sac.config);
  EXPECT_EQ(Tandem({"actor", "--run-dir", first.out()}).Wait(), 0);
  EXPECT_EQ(first.Digest(),
            Training(Quick(sac, {"total_frames=384"}), sac.config).Digest());

  Training second(Quick(sac, {"total_frames=512", "learners.count=2"}),
                  sac.config, {.folder = first.folder()});
  second.Summary();
  // Half of the 384 rows that there were, and 64 new ones.
  for (const char* part : {"replay-0/rows-256", "replay-1/rows-256"}) {
    EXPECT_TRUE(fs::exists(second.out() / "checkpoints/000000000512" / part))
        << part;
  }
}

TEST(OffPolicy, DamagedRowsThatAllCheckpointsShareCostOnlyThoseRows) {
  const Case sac = Cases().back();
  Training first(Quick(sac, {"total_frames=384", "checkpoint.every_frames=1"}),
                 sac.config);
  first.Summary();
  // Each part has 31 rows.
  WriteFile(
      first.out() / "checkpoints/000000000384/replay-0/rows-31/action.memmap",
      "oops");
  fs::remove(first.out() / "summary.json");
  EXPECT_EQ(Tandem({"eval", first.out()}).Wait(), 0);

  Training second(Quick(sac, {"total_frames=512"}), sac.config,
                  {.folder = first.folder()});
  second.Summary();
  EXPECT_EQ(second.Events("resumed").at(0).at("frames"), 384);
  EXPECT_THAT(second.Stderr(), HasSubstr("replay-0/rows-31"));
  EXPECT_TRUE(
      fs::exists(second.out() / "checkpoints/000000000512/replay-0/rows-481"));
  Training third(Quick(sac, {}), sac.config, {.folder = first.folder()});
  third.Summary();
  EXPECT_EQ(third.Events("resume_differs").size(), 1);
}

TEST(OffPolicy, KeepsItsPaceAndItsSchedule) {
  Training run(Quick(Cases().at(4), {"dqn.epsilon_end=0.1"}), "cartpole_dqn");
  run.Summary();
  double steps = 0;
  for (const nlohmann::json& line : run.Metrics()) {
    const double frames = line.at("frames");
    steps += line.at("gradient_steps").get<double>();
    EXPECT_EQ(steps, std::floor(0.03 * std::max(frames - 200, 0.0)));
    EXPECT_NEAR(line.at("epsilon").get<double>(),
                frames < 200 ? 1 : std::max(1 - frames / 1000, 0.1), 1e-6);
  }
  EXPECT_EQ(steps, 24);
}

TEST(Algorithms, RefuseAtTheStartWhatTheyCannotServe) {
  for (
      const auto& [config, change, message] :
      std::vector<std::array<const char*, 3>>{
          {"cartpole_dqn", "env.id=Pendulum-v1", "that is a category"},
          {"cartpole_dqn", "model.recurrent=gru",
           "ppo and impala train recurrent ones"},
          {"cartpole_dqn", "dqn.n_steps=33", "must be at most unroll_length"},
          {"cartpole_dqn", "replay.capacity=100", "an update brings it 256"},
          {"cartpole_dqn", "replay.folder=/dev/null/a", "cannot be written to"},
          {"cartpole_dqn", "ppo.epochs=1",
           R"(unknown key "ppo.epochs"; with these settings, nothing reads keys under "ppo")"},
          {"pendulum_sac", "env.id=CartPole-v1", "with finite bounds"},
          {"pendulum_sac", "model.id=actor_critic",
           R"(SAC needs a model like "soft_actor_critic")"},
          {"pendulum_ppo", "model.id=soft_actor_critic",
           R"(PPO needs a model like "actor_critic")"},
          {"cartpole_impala", "model.id=q_network", "IMPALA needs a model"},
          {"cartpole_impala", "impala.minibatches=33", "only 32 sequences"},
          {"cartpole_novelocity_gru", "ppo.sequence_length=5",
           "must divide unroll_length"},
          {"cartpole_dqn",
           "env.transforms=[{id: RenameKeys, in_keys: observation, out_keys: "
           "weight}]",
           R"(the model reads "weight")"},
          {"cartpole_ppo",
           "env.transforms=[{id: RenameKeys, in_keys: observation, out_keys: "
           "advantage}]",
           R"(the model reads "advantage")"},
          {"cartpole_ppo", "algorithm=poo", R"(did you mean "ppo")"}}) {
    Training run({change}, config);
    EXPECT_EQ(run.Wait(), 2) << change;
    EXPECT_THAT(run.Stderr(), HasSubstr(message));
    EXPECT_FALSE(fs::exists(run.out()));
  }
  // A row takes 54 bytes, so each of two learners' halves would fit by itself.
  const int64_t rows = internal::PhysicalMemory() / 54 * 3 / 2;
  if (rows < int64_t{1} << 31) {
    Training shared(
        {absl::StrCat("replay.capacity=", rows), "learners.count=2"},
        "cartpole_dqn");
    EXPECT_EQ(shared.Wait(), 2);
    EXPECT_THAT(shared.Stderr(), HasSubstr("MiB on this machine"));
  }
  Training huge(
      {"env.id=Camera-v0", "env.args.size=512", "replay.capacity=1e8"},
      "cartpole_dqn");
  EXPECT_EQ(huge.Wait(), 2);
  EXPECT_THAT(huge.Stderr(),
              testing::ContainsRegex("replay.capacity.*would take [0-9]+ MiB"));
}

}  // namespace
}  // namespace tandem::test
