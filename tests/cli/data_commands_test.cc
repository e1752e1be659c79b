// `tandem rollout` and `tandem inspect`.

#include <cstdint>
#include <filesystem>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/trainers/checkpoint/weights_digest.h"

namespace tandem::test {
namespace {

using testing::HasSubstr;

TensorDict Recorded(Words arguments) {
  arguments.insert(arguments.begin(), {"rollout", "--out", "my data"});
  Tandem program(arguments);
  EXPECT_EQ(program.Wait(), 0) << program.Stderr();
  return Load(program.folder() / "my data").value();
}

void ExpectFailure(Tandem&& program, int status, const char* message) {
  EXPECT_EQ(program.Wait(), status) << message;
  EXPECT_THAT(program.Stderr(), HasSubstr(message));
  EXPECT_EQ(program.Stdout(), "");
  EXPECT_TRUE(std::filesystem::is_empty(program.folder()));
}

std::string Inspected(const TensorDict& data, Words flags) {
  const std::filesystem::path path = NewFolder();
  EXPECT_OK(Save(data, path));
  flags.insert(flags.begin(), {"inspect", path});
  Tandem program(flags);
  EXPECT_EQ(program.Wait(), 0) << program.Stderr();
  return program.Stdout();
}

TEST(RolloutCommand, SavesWhatTheLibraryWouldCollect) {
  const TensorDict data = Recorded(
      {"Pendulum-v1", "g=3", "--envs", "3", "--steps", "2.5e2", "--seed", "7"});
  EXPECT_TRUE(AllEqual(
      data, Rollout(MakeEnv("Pendulum-v1", {.batch = 3, .args = {{"g", "3"}}}),
                    nullptr, {.steps = 250, .seed = 7})));
  EXPECT_EQ(data.Dim("time"), 1);
}

TEST(RolloutCommand, ActsWithARunsPolicyAndOptions) {
  Training run({"env.id=Corridor", "env.args.length=4", "model.hidden=[9]",
                "total_frames=5000", "eval.max_steps=50"});
  const nlohmann::json summary = run.Summary();
  EXPECT_EQ(internal::WeightsSha256(Load(run.out() / "weights").value()),
            summary.at("weights_sha256").get<std::string>());
  const TensorDict data =
      Recorded({"Corridor", "--policy", run.out(), "--deterministic"});
  EXPECT_TRUE(data["action"].all().item<bool>());
  EXPECT_EQ((data[{"next", "observation"}].max().item<float>()), 4);
  ExpectFailure(
      Tandem({"rollout", "CartPole-v1", "--out", "x", "--policy", run.out()}),
      2, R"(cannot act in "CartPole-v1")");
  std::filesystem::remove_all(run.out() / "weights");
  std::filesystem::remove_all(run.out() / "checkpoints");
  ExpectFailure(
      Tandem({"rollout", "Corridor", "--out", "x", "--policy", run.out()}), 2,
      "has not finished");
}

TEST(RolloutCommand, RefusesABadRequestBeforeAnyWork) {
  ExpectFailure(Tandem({"rollout", "Cartpole", "--out", "x"}), 2,
                R"(did you mean "CartPole-v1")");
  ExpectFailure(Tandem({"rollout", "Pendulum-v1", "G=1", "--out", "x"}), 2,
                R"(did you mean "g")");
  ExpectFailure(Tandem({"rollout", "CartPole-v1", "--envs", "0", "--out", "x"}),
                2, R"("--envs" must be at least 1)");
  ExpectFailure(
      Tandem({"rollout", "CartPole-v1", "--steps", "1e14", "--out", "x"}), 2,
      "do not fit this machine's");
  ExpectFailure(Tandem({"rollout", "CartPole-v1"}), 2, "--out is required");
}

TEST(InspectCommand, PrintsEachLeafsStatisticsAsJson) {
  const int64_t large = (int64_t{1} << 60) + 1;
  const TensorDict data(
      {{{"next", "reward"}, Counting({2, 50'000})},
       {"id", Longs({large, large + 2})},
       {"flag", Bools({1, 0})},
       {"none", Counting({2, 0})},
       {"bad", Floats({1, 0}).div(0)},
       {"team", LazyStack({TensorDict(),
                           TensorDict().Set("task", NonTensor("lift"))})}},
      {2});
  EXPECT_EQ(nlohmann::json::parse(Inspected(data, {"--json"})),
            nlohmann::json::parse(R"({"batch_size": [2], "leaves": [
    {"key": ["next", "reward"], "shape": [2, 50000], "dtype": "float32", "min": 0, "max": 99999, "mean": 49999.5},
    {"key": ["id"], "shape": [2], "dtype": "int64", "min": 1152921504606846977, "max": 1152921504606846979, "mean": 1.152921504606847e18},
    {"key": ["flag"], "shape": [2], "dtype": "bool", "min": 0, "max": 1, "mean": 0.5},
    {"key": ["none"], "shape": [2, 0], "dtype": "float32", "min": null, "max": null, "mean": null},
    {"key": ["bad"], "shape": [2], "dtype": "float32", "min": null, "max": null, "mean": null}],
    "non_tensors": [{"key": ["team", "1", "task"], "shape": [], "value": "lift"}]})"));
}

TEST(InspectCommand, PrintsATableInWhichKeysStayText) {
  EXPECT_EQ(
      Inspected(
          TensorDict({{"\x1b[2J", Floats({1, 2})}, {"tag", NonTensor(7)}}, {2}),
          {}),
      "batch size [2]\n"
      "key      shape  dtype    min  max  mean\n"
      "\\x1b[2J  [2]    float32  1    2    1.5\n"
      "tag: NonTensor [2] 7\n");
}

TEST(InspectCommand, NamesWhatItCannotRead) {
  ExpectFailure(Tandem({"inspect", "absent"}), 1, "cannot open absent");
  ExpectFailure(Tandem({"inspect", ShippedConfig("cartpole_ppo")}), 1,
                "cartpole_ppo.yaml: it is no consolidated TensorDict");
}

}  // namespace
}  // namespace tandem::test
