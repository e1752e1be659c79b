// What saving writes, refuses and leaves behind.

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/files/replacement.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using test::Counting;
using test::Failed;
using test::NewFolder;
using test::ReadFile;
using testing::ElementsAre;

TensorDict Old() {
  return {{{"a", Counting({2})}, {{"n", "b"}, Counting({2, 3})}}, {2}};
}
TensorDict Large() {
  return {{{"small", Counting({2})}, {"large", Counting({2, 10'000})}}, {2}};
}

std::set<std::string> Listing(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder)) {
    names.insert(entry.path().lexically_relative(folder));
  }
  return names;
}

bool Holds(const fs::path& path, const TensorDict& expected) {
  return AllEqual(Load(path).value(), expected);
}

// Until it is destroyed, no file can grow past 4 KiB. Trying to raises SIGXFSZ,
// which does `on_signal`.
class SmallDisk {
 public:
  explicit SmallDisk(void (*on_signal)(int)) {
    std::signal(SIGXFSZ, on_signal);
    getrlimit(RLIMIT_FSIZE, &former_);
    const rlimit small = {.rlim_cur = 4096, .rlim_max = former_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  ~SmallDisk() { setrlimit(RLIMIT_FSIZE, &former_); }

 private:
  rlimit former_{};
};

TEST(Saving, WritesTheDocumentedFolder) {
  const fs::path path = NewFolder() / "made/on/the/way/";
  ASSERT_OK(Save(TensorDict({{"a b", test::Floats({1})},
                             {"x/y", Counting({1, 0})},
                             {{"..", "/"}, test::Bools({1})}},
                            {1}),
                 path));
  EXPECT_THAT(Listing(path),
              ElementsAre("%2E%2E", "%2E%2E/%2F.memmap", "%2E%2E/meta.json",
                          "a b.memmap", "meta.json"));
  EXPECT_EQ(ReadFile(path / "a b.memmap"), std::string("\0\0\x80\x3f", 4));
  EXPECT_EQ(
      ReadFile(path / "%2E%2E/meta.json"),
      R"({"/":{"device":"cpu","dtype":"torch.bool","is_nested":false,"shape":[1]},"shape":[1],"device":"None",)"
      R"("_type":"<class 'tensordict._td.TensorDict'>","_format_version":1})");
  EXPECT_THAT(Load(path).value().Keys(), ElementsAre("a b", "x/y", ".."));
}

TEST(Saving, TakesAnyDeviceAndTensorsLargerThanItsBuffer) {
  const fs::path path = NewFolder();
  const TensorDict data =
      TensorDict()
          .Set("far", Counting({3}).to(test::TestDevice(1)).requires_grad_())
          .Set("wide", Counting({3000, 1, 3000}).permute({1, 2, 0}));
  ASSERT_OK(Save(data, path));
  EXPECT_TRUE(Holds(path, data));
}

TEST(Saving, LeavesNothingOfAnOlderSaveAndKeepsItsPermissions) {
  const fs::path folder = NewFolder();
  ASSERT_OK(Save(Old(), folder / "data"));
  fs::permissions(folder / "data", fs::perms::owner_all);
  fs::create_directory_symlink("data", folder / "link");
  const TensorDict mapped = LoadMapped(folder / "data").value();
  ASSERT_OK(Save(mapped.Select({"a"}), folder / "link"));
  EXPECT_THAT(Listing(folder),
              ElementsAre("data", "data/a.memmap", "data/meta.json", "link"));
  EXPECT_EQ(fs::status(folder / "data").permissions(), fs::perms::owner_all);
  EXPECT_TRUE(AllEqual(mapped, Old()));
}

TEST(Saving, NeverRemovesWhatIsNoSave) {
  const fs::path folder = NewFolder();
  ASSERT_OK(Save(Old(), folder / "data"));
  const fs::path notes = test::WriteFile(folder / "data/n/notes.txt", "mine");
  for (const fs::path& path : {folder / "data", folder, notes}) {
    EXPECT_TRUE(Failed(Save(Large(), path), StatusCode::kFailedPrecondition,
                       "no part of a saved TensorDict"));
  }
  EXPECT_TRUE(Failed(SaveConsolidated(Large(), folder / "data"),
                     StatusCode::kFailedPrecondition, "other than a file"));
  EXPECT_EQ(ReadFile(notes), "mine");
  fs::remove(notes);
  ASSERT_OK(Save(Old(), folder / "data/another"));
  EXPECT_TRUE(Failed(Save(Large(), folder / "data"),
                     StatusCode::kFailedPrecondition, "data/another"));
  const fs::path foreign = NewFolder();
  test::WriteFile(foreign / "meta.json", R"({"author": "me"})");
  EXPECT_TRUE(Failed(Save(Large(), foreign), StatusCode::kFailedPrecondition,
                     "meta.json"));
  EXPECT_TRUE(Holds(folder / "data", Old()));
}

TEST(Saving, NeverPullsTheWorkingDirectoryAway) {
  fs::current_path(NewFolder());
  EXPECT_TRUE(Failed(Save(Old(), "."), StatusCode::kFailedPrecondition,
                     "working directory"));
  EXPECT_OK(Save(Old(), "./inside"));
}

TEST(Saving, RefusesWhatTheFormatWouldLose) {
  const fs::path folder = NewFolder();
  const at::Tensor x = Counting({1});
  const auto refused = [&](const TensorDict& data, const char* text,
                           auto save) {
    return Failed(save(data, folder / "data"), StatusCode::kInvalidArgument,
                  text);
  };
  for (const char* key : {"shape", "device", "_type"})
    EXPECT_TRUE(refused(TensorDict().Set({"n", key}, x), key, Save));
  EXPECT_TRUE(
      refused(TensorDict().Set({"meta.json", "a"}, x), R"("meta.json")", Save));
  EXPECT_TRUE(refused(TensorDict().Set("a b", x).Set("a%20b", x),
                      "could both mean", Save));
  EXPECT_TRUE(refused(TensorDict().Set("a", x).Set({"a.memmap", "b"}, x),
                      "could both mean", Save));
  EXPECT_TRUE(
      refused(TensorDict().Set(std::string(250, 'k'), x), "too long", Save));
  EXPECT_TRUE(refused(TensorDict().Set({"leaves", "a"}, x),
                      R"("leaves" would be lost)", SaveConsolidated));
  const TensorDict rows(
      {{"s", NonTensor::FromItems({NonTensor(0), NonTensor(1)}, {2, 1})}},
      {2, 1});
  EXPECT_TRUE(refused(Expand(rows, {2, 9'000'000}), "entries that vary",
                      SaveConsolidated));
  TensorDict deep;
  for (int level = 0; level < 32; ++level) deep = TensorDict().Set("in", deep);
  for (const auto save : {Save, SaveConsolidated}) {
    EXPECT_TRUE(refused(TensorDict().Set("\xFF", x), "not valid UTF-8", save));
    EXPECT_TRUE(refused(TensorDict().Set("s", x.to_sparse()),
                        R"("s": it is a Sparse tensor)", save));
    EXPECT_TRUE(refused(deep, "at most 32 levels", save));
  }
  EXPECT_THAT(Listing(folder), ElementsAre());
  EXPECT_OK(Save(deep.GetNested("in").Set("meta.json", x), folder / "data"));
  EXPECT_OK(Load(folder / "data"));
}

TEST(Saving, AFullDiskLeavesTheOlderSaveWhole) {
  for (const auto save : {Save, SaveConsolidated}) {
    const fs::path folder = NewFolder();
    ASSERT_OK(save(Old(), folder / "data"));
    const std::set<std::string> before = Listing(folder);
    const absl::Status status = [&] {
      const SmallDisk disk(SIG_IGN);
      return save(Large(), folder / "data");
    }();
    EXPECT_THAT(std::string(status.message()),
                testing::HasSubstr("File too large"));
    EXPECT_EQ(Listing(folder), before);
    EXPECT_TRUE(Holds(folder / "data", Old()));
  }
}

TEST(Saving, SoDoesAKillAndTheNextSaveTidiesUp) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // The child runs this test again, so it must come to the same path.
  const fs::path path = fs::path(testing::TempDir()) / "killed/data";
  ASSERT_OK(Save(Old(), path));
  EXPECT_EXIT(
      {
        const SmallDisk disk([](int) { raise(SIGKILL); });
        Save(Large(), path).IgnoreError();
      },
      testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(Holds(path, Old()));
  EXPECT_TRUE(
      Listing(path.parent_path()).contains(".data.tandem-new/small.memmap"));
  ASSERT_OK(Save(Large(), path));
  EXPECT_THAT(Listing(path.parent_path()),
              ElementsAre("data", "data/large.memmap", "data/meta.json",
                          "data/small.memmap"));
}

TEST(Saving, WorksWhereFoldersCannotBeSwappedInOneStep) {
  const fs::path folder = NewFolder();
  ASSERT_OK(Save(Old(), folder / "data"));
  // As a kill between the two steps leaves it.
  fs::rename(folder / "data", folder / ".data.tandem-old");
  EXPECT_TRUE(Holds(folder / "data", Old()));
  {
    const internal::Replacement replacement(folder / "data");
    EXPECT_TRUE(fs::exists(folder / "data/a.memmap"));
    EXPECT_TRUE(Failed(Save(Large(), folder / "data"), StatusCode::kUnavailable,
                       "something else is saving"));
    replacement.NewFolder().NewFile("fresh");
    replacement.Commit(/*exchange=*/false);
  }
  EXPECT_THAT(Listing(folder), ElementsAre("data", "data/fresh"));
}

TEST(Mapping, ChangesTheFilesOnlyIfAsked) {
  for (const auto save : {Save, SaveConsolidated}) {
    const fs::path path = NewFolder() / "data";
    ASSERT_OK(save(Old(), path));
    for (TensorDict data : {Load(path).value(), LoadMapped(path).value()})
      Fill(data, 7);
    EXPECT_TRUE(Holds(path, Old()));
    TensorDict shared = LoadMapped(path, MapMode::kShared).value();
    Fill(shared, 7);
    EXPECT_TRUE(Holds(path, FullLike(Old(), 7)));
    EXPECT_ERROR("locked", shared.Set("a", Counting({2})));
  }
}

TEST(Mapping, RefusesAChangeThatCouldNotReachTheFiles) {
  TensorDict buffer =
      CreateMapped(Old().Set({"n", "task"}, NonTensor("lift")), NewFolder())
          .value();
  SetAt(buffer, {"n", "task"}, {0}, NonTensor("lift"));
  EXPECT_ERROR("its file would not follow",
               SetAt(buffer, {"n", "task"}, {0}, NonTensor("push")));
}

TEST(Mapping, ANewFolderIsFilledRowByRow) {
  const fs::path path = NewFolder();
  TensorDict buffer = CreateMapped(Expand(Old(), {1000, 2}), path).value();
  SetIndex(buffer, {999}, Old());
  const TensorDict loaded = Load(path).value();
  EXPECT_TRUE(AllEqual(Index(loaded, {-1}), Old()));
  EXPECT_TRUE(AllEqual(Index(loaded, {0}), ZerosLike(Old())));
}

}  // namespace
}  // namespace tandem
