#include "tandem/trainers/checkpoint/checkpoints.h"

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/base/checksum.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/ranks.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/trainers/checkpoint/checkpoint_writer.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;
using test::NewFolder;
using testing::ElementsAre;

TensorDict Holding(double value) {
  return TensorDict().Set({"inner", "value"}, test::Floats({value}));
}

absl::StatusOr<fs::path> Write(Group& group, const fs::path& folder,
                               int64_t frames,
                               const TensorDict& own = Holding(1)) {
  return CheckpointWriter(group, folder,
                          {.manifest = Manifest{.updates = 1,
                                                .frames = frames,
                                                .learners = group.size(),
                                                .platform = "here"},
                           .config_yaml = "seed: 3\n",
                           .env_file = "{}",
                           .learner = Holding(0.5),
                           .own = own},
                          /*keep=*/2)
      .Finish();
}

fs::path WithCheckpointsAt(const std::vector<int64_t>& frames) {
  fs::path folder = NewFolder() / "checkpoints";
  Group alone;
  for (const int64_t count : frames) EXPECT_OK(Write(alone, folder, count));
  return folder;
}

std::set<std::string> NamesIn(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.insert(entry.path().filename());
  return names;
}

TEST(Checkpoints, OnlyTheNewestAreKept) {
  const fs::path folder =
      WithCheckpointsAt({5, 40, 999'999'999'999, 1'000'000'000'000});
  EXPECT_THAT(NamesIn(folder), ElementsAre("1000000000000", "999999999999"));
  EXPECT_EQ(FindCheckpoint(folder).found, folder / "1000000000000");
  EXPECT_EQ(FindCheckpoint(folder / "absent").found, "");
}

TEST(Checkpoints, HoldEveryRanksPartOrDoNotAppear) {
  const fs::path folder = NewFolder();
  test::OnRanks(2, [&](Group& group) {
    EXPECT_OK(Write(group, folder, 1, Holding(group.rank())));
    const TensorDict unsavable = TensorDict().Set("_type", test::Floats({1}));
    EXPECT_THAT(std::string(Write(group, folder, 2,
                                  group.rank() == 1 ? unsavable : Holding(0))
                                .status()
                                .message()),
                testing::HasSubstr("cannot save a checkpoint: rank 1:"));
  });
  EXPECT_THAT(NamesIn(folder), ElementsAre("000000000001"));
  const Checkpoint saved = Checkpoint::Open(FindCheckpoint(folder).found);
  EXPECT_THAT(saved.manifest, testing::FieldsAre(1, 1, 2, "here", 2, false));
  EXPECT_EQ(saved.config.Get("seed", 0), 3);
  EXPECT_TRUE(test::Equal(saved.learner, Holding(0.5)));
  EXPECT_TRUE(test::Equal(saved.ranks.at(1), Holding(1)));
}

TEST(Checkpoints, HoldWhatThereWasWhenTheWriterWasMade) {
  const TensorDict weights = Holding(0.5);
  ReplayBuffer buffer({.capacity = 4});
  const TensorDict rows({{"x", test::Counting({4})}}, {4});
  buffer.Extend(rows);
  Group alone;
  CheckpointWriter writer(alone, NewFolder(),
                          {.manifest = {.learners = 1},
                           .config_yaml = "seed: 1",
                           .learner = weights,
                           .replays = {&buffer}},
                          /*keep=*/1);
  weights[{"inner", "value"}].zero_();
  buffer.Extend(TensorDict({{"x", test::Counting({4}).neg()}}, {4}));
  const Checkpoint saved = Checkpoint::Open(writer.Finish().value());
  EXPECT_TRUE(test::Equal(saved.learner, Holding(0.5)));
  saved.LoadReplay(buffer, 0, 1, {});
  EXPECT_TRUE(test::Equal(buffer.Rows(0, 4), rows));
}

TEST(Checkpoints, HaveTheOldestVersionThatCanHoldThem) {
  const auto version = [](int64_t slices) {
    Group alone;
    const fs::path folder =
        CheckpointWriter(alone, NewFolder(),
                         {.manifest = {.learners = 1, .slices = slices}},
                         /*keep=*/1)
            .Finish()
            .value();
    EXPECT_EQ(Manifest::Read(folder).slices, slices);
    return nlohmann::json::parse(test::ReadFile(folder / "manifest.json"))
        .at("format_version");
  };
  EXPECT_EQ(version(1), 1);
  EXPECT_EQ(version(4), 2);
}

TEST(Checkpoints, DamageToAnyFileLeadsToTheOneBefore) {
  const fs::path folder = WithCheckpointsAt({1, 2});
  const std::vector<fs::path> paths(
      fs::recursive_directory_iterator(folder / "000000000002"), {});
  for (const fs::path& path : paths) {
    if (fs::is_directory(path)) continue;
    SCOPED_TRACE(path);
    const std::string whole = test::ReadFile(path);
    std::string flipped = whole;
    flipped[whole.find_first_not_of("{ \n\"", whole.size() / 2)] ^= 1;
    for (const std::optional<std::string>& bytes :
         std::vector<std::optional<std::string>>{
             flipped, whole.substr(0, whole.size() / 2), whole + "x",
             std::nullopt}) {
      fs::remove(path);
      if (bytes) test::WriteFile(path, *bytes);
      const CheckpointSearch search = FindCheckpoint(folder);
      EXPECT_EQ(search.found, folder / "000000000001");
      EXPECT_EQ(search.damaged.size(), 1);
    }
    test::WriteFile(path, whole);
    EXPECT_EQ(FindCheckpoint(folder).found, folder / "000000000002");
  }
}

TEST(Checkpoints, ADamagedOneIsSetAsideButNeverRemoved) {
  const fs::path folder = WithCheckpointsAt({1, 2});
  fs::remove(folder / "000000000002/manifest.json");
  fs::create_directory(folder / ".partial-abc");
  TidyCheckpoints(folder, FindCheckpoint(folder));
  EXPECT_THAT(NamesIn(folder),
              ElementsAre("000000000001", "000000000002.damaged"));
  test::WriteFile(folder / "000000000001/manifest.json",
                  std::string(1000, '['));
  EXPECT_ERROR("is whole; of the newest: ", FindCheckpoint(folder));
}

TEST(Checkpoints, OneOfALaterFormatIsNotTakenForDamaged) {
  const fs::path folder = WithCheckpointsAt({1, 2});
  nlohmann::json later = {{"format_version", 3}};
  const uint32_t checksum = Crc32c(later.dump());
  later["crc32c"] = checksum;
  test::WriteFile(folder / "000000000002/manifest.json", later.dump());
  EXPECT_ERROR("format version 3, and this build reads up to version 2",
               FindCheckpoint(folder));
}

TEST(Checkpoints, DamageToSharedReplayRowsIsNotBlessedByTheNext) {
  ReplayBuffer buffer({.capacity = 16});
  buffer.Extend(TensorDict({{"x", test::Floats({1})}}, {1}));
  const fs::path folder = NewFolder();
  Group alone;
  const auto write = [&](int64_t frames, const fs::path& earlier) {
    return CheckpointWriter(alone, folder,
                            {.manifest = {.frames = frames, .learners = 1},
                             .replays = {&buffer},
                             .earlier = earlier},
                            /*keep=*/1)
        .Finish()
        .value();
  };
  const fs::path second = write(2, write(1, {}));
  EXPECT_EQ(FindCheckpoint(folder).found, second);
  test::WriteFile(second / "replay-0/rows-1/x.memmap", "oops");
  write(3, second);
  EXPECT_THAT(FindCheckpoint(folder).lost, ElementsAre("replay-0/rows-1"));
  fs::remove_all(folder / "000000000003/replay-0/state");
  EXPECT_ERROR("is whole; of the newest", FindCheckpoint(folder));
  EXPECT_EQ(FindWeights(folder), folder / "000000000003");
}

}  // namespace
}  // namespace tandem::internal
