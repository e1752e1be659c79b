// What a release has stored opens in this build, and means the same.

#include "tandem/tests/compatibility/fixtures.h"

#include <ATen/ops/ones.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/envs/exported_policy.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

json ReadJson(const fs::path& file) { return json::parse(ReadFile(file)); }

// A release, and the name of a run in its fixture.
using Stored = std::pair<std::string, std::string>;

class StoredRun : public testing::TestWithParam<Stored> {
 protected:
  const fs::path& folder() const { return folder_; }

  // Its summary. A damaged checkpoint would be refused, as there is no other.
  json Resume(int64_t frames) const {
    Tandem program({"train", "run/config.yaml", "out=run", "resume=true",
                    absl::StrCat("total_frames=", frames)},
                   folder_);
    EXPECT_EQ(program.Wait(), 0) << program.Stderr();
    EXPECT_THAT(ReadFile(folder_ / "run/events.jsonl"),
                testing::ContainsRegex(R"("event": ?"resumed")"));
    return ReadJson(folder_ / "run/summary.json");
  }

 private:
  fs::path folder_ = Unpacked(GetParam().first) / GetParam().second;
};

// One that also has a rollout of its policy.
class PlayedRun : public StoredRun {};

TEST_P(StoredRun, ItsCheckpointGivesItsFinalWeights) {
  const json stored = ReadJson(folder() / "run/summary.json");
  fs::remove(folder() / "run/summary.json");
  fs::remove_all(folder() / "run/weights");
  EXPECT_EQ(Resume(stored["frames"])["weights_sha256"],
            stored["weights_sha256"]);
}

TEST_P(StoredRun, TrainingGoesOn) {
  const json stored = ReadJson(folder() / "run/summary.json");
  const json longer = Resume(2 * stored["frames"].get<int64_t>());
  EXPECT_EQ(longer["frames"], 2 * stored["frames"].get<int64_t>());
  EXPECT_NE(longer["weights_sha256"], stored["weights_sha256"]);
}

TEST_P(StoredRun, ItsWeightsCanBeExportedAgain) {
  Tandem program({"export", "run", "--out", "again"}, folder());
  ASSERT_EQ(program.Wait(), 0) << program.Stderr();
  EXPECT_TRUE(AllEqual(Load(folder() / "again/weights").value(),
                       Load(folder() / "policy/weights").value()));
}

// A rollout keeps the observations from before a normaliser under "raw". Of
// stacked frames, the export is given the newest.
TEST_P(PlayedRun, ItsExportActsAsThePolicyDid) {
  const TensorDict played = Load(folder() / "played").value();
  const auto policy = ExportedPolicy::Load(folder() / "policy", 2).value();
  const Spec& bounds = policy->specs().action["action"];
  const int64_t width =
      policy->specs().observation["observation"].shape().back();
  at::Tensor is_init = at::ones({2}, at::kBool);
  ASSERT_THAT(played.batch_size(), testing::ElementsAre(2, 30));
  for (int64_t t = 0; t < 30; ++t) {
    const TensorDict step = Index(played, {at::indexing::Slice(), t});
    const at::Tensor frames =
        step.Get({"raw", "observation"}, step["observation"]);
    const TensorDict seen({{"observation", frames.slice(-1, -width)}}, {2});
    const at::Tensor action = policy->Act(seen, is_init)["action"];
    EXPECT_TRUE(action.allclose(bounds.Project(step["action"]), 1e-4, 1e-5))
        << t;
    is_init = step[{"next", "done"}].squeeze(-1);
  }
}

std::vector<Stored> PlayedRuns() {
  std::vector<Stored> runs;
  for (const char* name : {"ppo", "impala", "dqn", "sac", "hopper"})
    runs.emplace_back("1.0.0", name);
  for (const char* name : {"ppo", "impala", "dqn", "r2d2", "pqn", "sac", "td3",
                           "ant", "frames", "curriculum"})
    runs.emplace_back("1.1.0", name);
  return runs;
}

std::string NameOf(const testing::TestParamInfo<Stored>& info) {
  return absl::StrCat(info.param.second, "_",
                      absl::StrReplaceAll(info.param.first, {{".", "_"}}));
}

INSTANTIATE_TEST_SUITE_P(, PlayedRun, testing::ValuesIn(PlayedRuns()), NameOf);
INSTANTIATE_TEST_SUITE_P(, StoredRun, testing::ValuesIn(PlayedRuns()), NameOf);
INSTANTIATE_TEST_SUITE_P(Games, StoredRun,
                         testing::Values(Stored("1.1.0", "self_play")), NameOf);

TEST(StoredTensorDict, TheSingleFileHoldsWhatTheFolderDoes) {
  for (const char* release : {"1.0.0", "1.1.0"}) {
    const fs::path folder = Unpacked(release);
    const TensorDict file = Load(folder / "played.td").value();
    EXPECT_THAT(file["observation"].sizes(), testing::ElementsAre(2, 30, 3));
    EXPECT_TRUE(AllEqual(file, Load(folder / "sac/played").value()));
  }
}

}  // namespace
}  // namespace tandem::test
