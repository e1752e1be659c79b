#include <filesystem>
#include <string>

#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/trainers/checkpoint/weights_digest.h"

namespace tandem::test {
namespace {

TensorDict Recorded(Words arguments) {
  arguments.insert(arguments.begin(), {"rollout", "--out", "my data"});
  Tandem program(arguments);
  EXPECT_EQ(program.Wait(), 0) << program.Stderr();
  return Load(program.folder() / "my data").value();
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

}  // namespace
}  // namespace tandem::test
