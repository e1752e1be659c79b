// Whole runs on the test device, with every steady step captured.

#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/process.h"

namespace tandem::test {
namespace {

struct Job {
  std::string name;
  std::string config;
  Words words;
};

void PrintTo(const Job& job, std::ostream* out) { *out << job.name; }

std::vector<Job> Jobs() {
  const Words ppo = {
      "ppo.epochs=2", "ppo.minibatches=3", "ppo.clip_epsilon_decay=linear",
      "ppo.entropy_coef_decay=linear", "ppo.entropy_coef_end=0.5"};
  const Words replay = {"replay.warmup_frames=64",
                        "replay.steps_per_frame=0.0625", "replay.batch_size=8",
                        "model.hidden=[16]"};
  return {
      {"Mlp", "pendulum_ppo", Joined(ppo, {"ppo.normalize_values=true"})},
      {"Lstm", "cartpole_ppo",
       Joined(ppo, {"model.recurrent=lstm", "ppo.sequence_length=4"})},
      {"ConvNet", "cartpole_ppo",
       Joined(ppo, {"env.id=Camera-v0",
                    "model.conv=[{channels: 4, kernel: 4, stride: 4}]"})},
      {"Dropout", "cartpole_ppo", Joined(ppo, {"model.id=dropout"})},
      {"BatchNorm", "cartpole_ppo", Joined(ppo, {"model.id=batch_norm"})},
      {"DeviceEnv", "cartpole_ppo",
       Joined(ppo, {"env.id=DeviceCartPole-v1", "env.device=test"})},
      {"TwoLearners", "cartpole_ppo",
       Joined(ppo, {"learners.count=2", "env.shards=3"})},
      {"Impala",
       "cartpole_impala",
       {"impala.minibatches=2", "impala.entropy_coef_decay=cosine",
        "model.recurrent=gru", "schedule.mode=sync", "schedule.lag=1"}},
      {"Dqn", "cartpole_dqn",
       Joined(replay, {"dqn.n_steps=3", "dqn.target_every_steps=5",
                       "replay.sampler=prioritized"})},
      {"Sac", "pendulum_sac", replay},
      {"Pqn",
       "cartpole_pqn",
       {"pqn.epochs=2", "pqn.minibatches=2", "model.hidden=[16]"}},
      {"Td3", "pendulum_td3",
       Joined(replay,
              {"env.transforms=[RunningObservationNorm, RunningReturnNorm]"})},
      {"R2d2", "cartpole_novelocity_dqn",
       Joined(replay, {"r2d2.sequence_length=4", "r2d2.burn_in=2",
                       "r2d2.n_steps=2", "r2d2.target_every_steps=5"})},
      {"ReplayOnTheHost", "pendulum_sac",
       Joined(replay, {"replay.device=cpu"})}};
}

class Captured : public testing::TestWithParam<Job> {
 protected:
  static Words With(const Words& more) {
    return Joined(
        Joined({"env.shards=4", "env.envs_per_shard=2", "unroll_length=8",
                "total_frames=384", "decay_frames=384", "resume=true",
                "eval.episodes=2", "eval.max_steps=8", "actors.count=0",
                "actors.devices=test", "learners.devices=test"},
               GetParam().words),
        more);
  }
};

TEST_P(Captured, EqualsEagerForAnyActorsAndAcrossAResume) {
  const std::string& config = GetParam().config;
  Training eager(With({"capture=false"}), config);
  Training alone(With({}), config);
  EXPECT_EQ(alone.Digest(), eager.Digest());
  EXPECT_THAT(alone.Events("capture_failed"), testing::IsEmpty());
  for (const nlohmann::json& event : alone.Events("execution")) {
    EXPECT_THAT(event.at("general"),
                testing::Not(testing::Contains(
                    testing::Truly([](const nlohmann::json& part) {
                      return part.at("what") != "the environment";
                    }))));
  }

  Training first(With({"total_frames=192", "actors.count=3"}), config);
  first.Summary();
  Training rest(With({"actors.count=1"}), config, {.folder = first.folder()});
  for (const char* name : {"weights_sha256", "eval_return_mean"})
    EXPECT_EQ(rest.Summary().at(name), eager.Summary().at(name)) << name;
}

INSTANTIATE_TEST_SUITE_P(Devices, Captured, testing::ValuesIn(Jobs()),
                         testing::PrintToStringParamName());

std::vector<nlohmann::json> Costs(const Words& arguments) {
  Process program(
      Joined({std::filesystem::absolute("benchmarks/device_costs")}, arguments),
      std::filesystem::current_path());
  EXPECT_EQ(program.Wait(), 0) << program.Stderr();
  std::vector<nlohmann::json> lines;
  for (const std::string_view text :
       absl::StrSplit(program.Stdout(), '\n', absl::SkipEmpty()))
    lines.push_back(nlohmann::json::parse(text));
  return lines;
}

TEST(DeviceCosts, GrowOnlyAsTheDocsSay) {
  const auto waits = [](const Words& arguments) {
    return Costs(arguments).at(0).at("waits_per_update").get<int>();
  };
  // An update of these has 8 gradient steps, and one of gpu_mlp has 16.
  EXPECT_EQ(waits({"gpu_dqn", "replay.sampler=prioritized"}), 2 + 8);
  EXPECT_EQ(waits({"gpu_dqn", "replay.device=cpu"}), 2 + 1);
  EXPECT_EQ(waits({"gpu_sac", "algorithm=td3"}), 2 + 1);
  EXPECT_EQ(waits({"gpu_sac", "env.transforms=[RunningObservationNorm]"}),
            2 + 1);
  EXPECT_EQ(waits({"gpu_mlp", "ppo.max_kl=100"}), 2 + 15);
  EXPECT_EQ(waits({"gpu_mlp", "ppo.normalize_values=true"}), 2);
  const nlohmann::json eager =
      Costs({"gpu_mlp", "capture=false",
             "env.transforms=[RunningObservationNorm, RunningReturnNorm]"})
          .at(0);
  EXPECT_EQ(eager.at("waits_per_step"), 1);
  EXPECT_EQ(eager.at("waits_per_update"), 2);
  EXPECT_EQ(eager.at("captured"), false);
}

TEST(DeviceCosts, AreWithinTheirLimits) {
  std::vector<std::string> configs;
  for (const nlohmann::json& line : Costs({})) {
    const std::string& config = configs.emplace_back(line.at("config"));
    EXPECT_EQ(line.at("waits_per_step"), config == "gpu_cartpole" ? 0 : 1)
        << line;
    EXPECT_LE(line.at("waits_per_update"), 2) << line;
    EXPECT_EQ(line.at("captured"), true) << line;
  }
  EXPECT_THAT(configs, testing::ElementsAre("gpu_cartpole", "gpu_dqn",
                                            "gpu_impala", "gpu_lstm", "gpu_mlp",
                                            "gpu_pong", "gpu_sac"));
}

}  // namespace
}  // namespace tandem::test
