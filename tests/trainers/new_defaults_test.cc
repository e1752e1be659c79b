#include "tandem/trainers/config/new_defaults.h"

#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/tests/support/files.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/peek.h"
#include "tandem/trainers/config/settings.h"

namespace tandem::internal {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Release 1.0.0 wrote a list of maps like this too.
std::string NumberedConfig() {
  return test::WriteFile(
      test::NewFolder() / "config.yaml",
      "env: {id: 'gym:A-v0', args: {walls: {0: {x: 1}, 1: {x: 2}}}}");
}

PythonOptions PythonOf(const Args& config) {
  return ReadPythonOptions(ReadJob(config, "actor_critic").env_python);
}

TEST(NewDefaults, ApplyToANewRunButNotToOneResumedFromRelease1) {
  const Args config = LoadConfig(NumberedConfig(), {}).value();
  AddNewDefaults(config);
  EXPECT_FALSE(ReadJob(config, "actor_critic").env_reserved_names);
  EXPECT_EQ(PythonOf(config).action_mask, "auto");
  EXPECT_THAT(PythonOf(config).typed_keys, ElementsAre("walls.0", "walls.1"));

  KeepSavedDefaults(config, LoadStoredConfig(NumberedConfig(), {}).value());
  EXPECT_TRUE(ReadJob(config, "actor_critic").env_reserved_names);
  EXPECT_EQ(PythonOf(config).action_mask, "none");
  EXPECT_THAT(PythonOf(config).dicts, IsEmpty());
  EXPECT_THAT(PythonOf(config).typed_keys, IsEmpty());
}

TEST(NewDefaults, GoOnlyToTheModelsThatReadThem) {
  const auto has = [](const Args& config, const char* name) {
    AddNewDefaults(config);
    return config.Get(name, false);
  };
  EXPECT_TRUE(has({}, "model.normalize_actions"));
  EXPECT_TRUE(has({{"algorithm", "sac"}}, "sac.normalize_entropy"));
  EXPECT_TRUE(has({{"algorithm", "dqn"}}, "model.scale_by_bounds"));
  EXPECT_FALSE(has({{"algorithm", "dqn"}}, "model.normalize_actions"));
  EXPECT_FALSE(has({{"model.id", "mine"}}, "model.binary_images"));
}

TEST(NewDefaults, GiveWayToWhatTheUserGives) {
  const Args config = {{"env.id", "gym:A-v0"},
                       {"env.python.action_mask", "legal"}};
  AddNewDefaults(config);
  KeepSavedDefaults(config, {{"env.python.action_mask", "auto"}});
  EXPECT_EQ(PythonOf(config).action_mask, "legal");
}

TEST(MapKeys, AreForgottenWithAValueThatAListReplaces) {
  const std::vector<std::string> overrides = {"env.args.walls=[{2: x}]"};
  const PythonOptions options =
      PythonOf(LoadConfig(NumberedConfig(), overrides).value());
  EXPECT_THAT(options.dicts, ElementsAre("walls.0"));
  EXPECT_THAT(options.typed_keys, ElementsAre("walls.0.2"));
}

TEST(NewDefaults, SkipAnAlgorithmThatHasReplacedABuiltInOne) {
  RegisterAlgorithm(
      "dqn",
      [](const AlgorithmInputs& /*inputs*/) {
        return std::unique_ptr<Algorithm>();
      },
      "q_network");
  const Args config = {{"algorithm", "dqn"}};
  AddNewDefaults(config);
  EXPECT_EQ(Peek(config, "replay.renormalize", "absent"), "absent");
}

}  // namespace
}  // namespace tandem::internal
