#include "tandem/trainers/records/run_folder.h"

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <set>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using test::Failed;
using test::NewFolder;
using test::ReadFile;

TEST(RunFolder, NeverTouchesAnyFileOfAnotherRun) {
  for (const char* name : {"config.yaml", "metrics.jsonl", "events.jsonl",
                           "summary.json", "weights", "checkpoints"}) {
    const fs::path out = NewFolder();
    test::WriteFile(out / name, "precious");
    EXPECT_TRUE(Failed(RunFolder::Create(out, "label", "new"),
                       StatusCode::kInvalidArgument, "would overwrite"));
    EXPECT_EQ(ReadFile(out / name), "precious");
    EXPECT_EQ(std::distance(fs::directory_iterator(out), {}), 1);
  }
}

TEST(RunFolder, TakesAFolderWithOtherFilesOrMakesOne) {
  const fs::path out = NewFolder();
  test::WriteFile(out / "notes.txt", "mine");
  EXPECT_OK(RunFolder::Create(out, "label", "a: 1\n"));
  EXPECT_OK(RunFolder::Create(out / "deep/er", "label", "a: 2\n"));
  EXPECT_EQ(
      ReadFile(out / "config.yaml") + ReadFile(out / "deep/er/config.yaml"),
      "a: 1\na: 2\n");
  EXPECT_TRUE(Failed(RunFolder::Create(out / "notes.txt", "label", ""),
                     StatusCode::kInvalidArgument,
                     "cannot make the run folder"));
}

TEST(RunFolder, OnlyOneOfManyRivalsGetsAFolder) {
  const fs::path out = NewFolder() / "run";
  std::atomic<int> winners = 0;
  {
    std::vector<std::jthread> rivals(8);
    for (std::jthread& rival : rivals) {
      rival = std::jthread(
          [&] { winners += RunFolder::Create(out, "label", "").ok() ? 1 : 0; });
    }
  }
  EXPECT_EQ(winners, 1);
}

TEST(RunFolder, TheDefaultIsAFreshFolderDirectlyUnderRuns) {
  fs::current_path(NewFolder());
  std::set<fs::path> paths;
  for (int i = 0; i < 3; ++i)
    paths.insert(RunFolder::Create("", "../gym:My/Env", "").value()->path());
  EXPECT_EQ(paths.size(), 3);
  for (const fs::path& path : paths) {
    EXPECT_THAT(path.string(),
                testing::MatchesRegex("runs/___gym_My_Env_[0-9_-]+"));
  }
}

TEST(RunFolder, EveryRecordIsOneLineOfJson) {
  const auto folder = RunFolder::Create(NewFolder(), "", "").value();
  ASSERT_OK(folder->AppendMetrics(
      8, {{"frames", int64_t{8}},
          {"loss", std::numeric_limits<double>::quiet_NaN()}}));
  ASSERT_OK(folder->AppendMetrics(8, {{"text", "\"a\"\n\xFF"}}));
  EXPECT_EQ(
      ReadFile(folder->path() / "metrics.jsonl"),
      "{\"frames\":8,\"loss\":null}\n{\"text\":\"\\\"a\\\"\\n\uFFFD\"}\n");
}

TEST(RunFolder, IsReopenedOnlyOnceFreeAndLosesItsHalfWrittenAndLaterLines) {
  const fs::path out = NewFolder();
  auto first = RunFolder::Create(out, "", "old").value();
  EXPECT_TRUE(Failed(RunFolder::Reopen(out), StatusCode::kInvalidArgument,
                     "another job"));
  first.reset();
  test::WriteFile(out / "metrics.jsonl",
                  "{\"frames\":1}\n{\"frames\":2}\n{\"fra");
  test::WriteFile(out / "events.jsonl", "{}\n{\"eve");
  ASSERT_OK(RunFolder::Reopen(out).value()->Rewind("new", 1));
  EXPECT_EQ(ReadFile(out / "config.yaml") + ReadFile(out / "metrics.jsonl") +
                ReadFile(out / "events.jsonl"),
            "new{\"frames\":1}\n{}\n");

  const fs::path mine =
      test::WriteFile(NewFolder() / "config.yaml", "mine").parent_path();
  for (const char* name : {".lock", "events.jsonl"})
    test::WriteFile(mine / name, "");
  fs::create_directories(mine / "checkpoints/100");
  EXPECT_EQ(RunFolder::Reopen(mine).value(), nullptr);
}

TEST(RunFolder, TellsWhereARunListensUntilItHasEnded) {
  for (const bool finishes : {true, false}) {
    const auto folder = RunFolder::Create(NewFolder(), "", "").value();
    EXPECT_TRUE(Failed(ListeningAddress(folder->path()), StatusCode::kNotFound,
                       "is listening"));
    ASSERT_OK(folder->AppendEvent(
        {{"event", "listening"}, {"address", "127.0.0.1:7"}}));
    EXPECT_EQ(ListeningAddress(folder->path()).value_or(""), "127.0.0.1:7");
    ASSERT_OK(finishes ? folder->WriteSummary({})
                       : folder->AppendEvent({{"event", "stopped"}}));
    EXPECT_TRUE(
        Failed(ListeningAddress(folder->path()),
               finishes ? StatusCode::kAlreadyExists : StatusCode::kNotFound,
               finishes ? "has ended" : "is listening"));
  }
}

TEST(RunFolder, StartsAnotherEventFileIfItsOwnIsRemoved) {
  const auto folder = RunFolder::Create(NewFolder(), "", "").value();
  fs::remove_all(folder->path() / "tensorboard");
  ASSERT_OK(folder->AppendMetrics(8, {{"loss", 1.0}}));
  EXPECT_THAT(
      ReadFile(folder->path() / "tensorboard/events.out.tfevents.000001"),
      testing::AllOf(testing::HasSubstr("brain.Event:2"),
                     testing::HasSubstr("loss")));
}

}  // namespace
}  // namespace tandem::internal
