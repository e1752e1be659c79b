#include <filesystem>
#include <string>
#include <utility>

#include "gtest/gtest.h"
#include "tandem/envs/export/export_folder.h"
#include "tandem/envs/exported_policy.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;

fs::path Exported(const Training& run,
                  const fs::path& out = NewFolder() / "policy") {
  Tandem command({"export", run.out(), "--out", out});
  EXPECT_EQ(command.Wait(), 0) << command.Stderr();
  return out;
}

TEST(Export, ActsAsTheRunDoesOnRawObservationsThroughEpisodeEnds) {
  Training run(Brief({"env.id=Pendulum-v1", "env.args.max_episode_steps=7",
                      "model.recurrent=lstm",
                      "env.transforms=[RunningObservationNorm, CatFrames, "
                      "RunningReturnNorm, ActionRescaling]"}));
  run.Summary();
  Tandem rollout({"rollout", "Pendulum-v1", "--envs", "3", "--steps", "20",
                  "--policy", run.out(), "--deterministic", "--out", "data"});
  ASSERT_EQ(rollout.Wait(), 0) << rollout.Stderr();
  const TensorDict data = Load(rollout.folder() / "data").value();

  const auto policy = ExportedPolicy::Load(Exported(run), 3).value();
  EXPECT_EQ(policy->env_id(), "Pendulum-v1");
  EXPECT_EQ(policy->env_args().Get("max_episode_steps", 0), 7);
  for (int64_t t = 0; t < 20; ++t) {
    const TensorDict step = Index(data, {at::indexing::Slice(), t});
    const at::Tensor action = policy->Act(
        TensorDict({{"observation", step[{"raw", "observation"}]}}, {3}),
        step["is_init"])["action"];
    // From -1 to 1 for the policy, and from -2 to 2 for the pendulum.
    ASSERT_TRUE(Near(action, step["action"].mul(2), 1e-6)) << t;
  }
  EXPECT_ERROR("does not fit the policy",
               policy->Act(TensorDict({{"observation", Counting({3, 2})}}, {3}),
                           Bools({0, 0, 0})));
  EXPECT_ERROR("is_init must be 3 bools",
               policy->Act(TensorDict(), Bools({0})));
}

TEST(Export, ReplacesOnlyAnExportAndSaysWhatIsWrongWithOne) {
  Training run(Brief({"env.id=Camera-v0", "actors.count=0"}));
  run.Summary();
  const fs::path out = Exported(run, Exported(run));
  EXPECT_OK(ExportedPolicy::Load(out));
  ExpectRefusal({"export", run.out(), "--out", run.out()},
                "something other than an export");
  EXPECT_TRUE(fs::exists(run.out() / "summary.json"));
  for (const char* name : {"policy.json", "weights/model.pt"}) {
    const fs::path mine = Exported(run);
    WriteFile(mine / name, "mine");
    ExpectRefusal({"export", run.out(), "--out", mine},
                  "something other than an export");
    EXPECT_EQ(ReadFile(mine / name), "mine");
  }

  using enum absl::StatusCode;
  const nlohmann::json whole =
      nlohmann::json::parse(ReadFile(out / "policy.json"));
  const auto load_with = [&](const std::string& patch) {
    nlohmann::json changed = whole;
    changed.merge_patch(nlohmann::json::parse(patch));
    WriteFile(out / "policy.json", changed.dump());
    return ExportedPolicy::Load(out);
  };
  EXPECT_TRUE(Failed(load_with(R"({"format_version": 2})"), kUnimplemented,
                     "reads version 1"));
  EXPECT_TRUE(Failed(load_with(R"({"model": 3})"), kDataLoss,
                     "not the description of a policy"));
  EXPECT_TRUE(Failed(load_with(R"({"model": {"id": "mine"}})"),
                     kInvalidArgument, R"(unknown model "mine")"));
  EXPECT_TRUE(Failed(load_with(R"({"model": {"hidden": [3]}})"), kUnknown,
                     "the weights do not fit"));
  WriteFile(out / "policy.json", std::string(100'000, '['));
  EXPECT_TRUE(
      Failed(ExportedPolicy::Load(out), kDataLoss, "nested at most 200 deep"));
  EXPECT_TRUE(
      Failed(ExportedPolicy::Load(out / "absent"), kNotFound, "policy.json"));
}

TEST(Export, OptionsComeBackAsTheyWereTyped) {
  const Args typed = {{"version", "1.10"}, {"count", "3"}, {"rate", "0.5"},
                      {"zero", "007"},     {"far", "inf"}, {"on", "true"},
                      {"name", "a \"b\""}};
  const fs::path folder = NewFolder();
  internal::Export{.env_args = typed}.Write(folder);
  const Args read = internal::Export::Read(folder).env_args;
  for (const Args::Entry& entry : typed.Given())
    EXPECT_EQ(read.Get(entry.name, ""), entry.items.at(0));
  EXPECT_EQ(nlohmann::json::parse(
                ReadFile(folder / "policy.json"))["env"]["args"]["count"],
            3);
}

// The exit status and the messages of an export of a short run.
std::pair<int, std::string> Exporting(const Words& overrides,
                                      const Words& flags = {}) {
  Training run(Brief(Joined({"actors.count=0", "total_frames=256",
                             "ppo.epochs=1", "eval.max_steps=2"},
                            overrides)));
  run.Summary();
  Tandem program(Joined({"export", run.out(), "--out", "policy"}, flags));
  const int status = program.Wait();
  EXPECT_EQ(std::filesystem::exists(program.folder() / "policy"), status == 0);
  return {status, program.Stderr()};
}

TEST(Export, InputsThatWouldDifferFromTrainingAreRefused) {
  const auto refusal =
      testing::Pair(2, testing::HasSubstr("would differ from training"));
  EXPECT_THAT(Exporting({"env.transforms=[CatFrames, FrameSkip]"}), refusal);
  EXPECT_THAT(Exporting({"env.transforms=[RewardSum]",
                         "model.inputs=[observation, episode_reward]"}),
              refusal);
  EXPECT_EQ(
      Exporting({"env.transforms=[RewardSum, FrameSkip, CatFrames]"}).first, 0);
  const Words counted = {"env.transforms=[StepCounter, FrameSkip]",
                         "model.inputs=[observation, step_count]"};
  EXPECT_EQ(Exporting(counted).first, 0);
  EXPECT_THAT(Exporting(counted, {"--onnx"}), refusal);
}

TEST(Export, OnnxTakesAUsersModelOrNamesWhatItCannot) {
  EXPECT_EQ(Exporting({"model.id=dropout"}, {"--onnx"}).first, 0);
  EXPECT_THAT(Exporting({"model.id=batch_norm"}, {"--onnx"}),
              testing::Pair(
                  2, testing::ContainsRegex("cannot translate .*batch_norm")));
  EXPECT_THAT(Exporting({"model.id=waiting"}, {"--onnx"}),
              testing::Pair(2, testing::HasSubstr("reads a value back")));
}

}  // namespace
}  // namespace tandem::test
