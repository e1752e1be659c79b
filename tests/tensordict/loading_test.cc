// Files that are odd, damaged or huge.

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "tandem/base/bytes.h"
#include "tandem/base/memory.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

namespace fs = std::filesystem;
using test::Counting;
using test::NewFolder;
using test::ReadFile;
using test::WriteFile;

constexpr const char* kDense =
    R"("_type": "<class 'tensordict._td.TensorDict'>")";

std::string Tensor(std::string_view key, std::string_view shape = "[1]",
                   std::string_view dtype = "uint8") {
  return absl::StrCat("\"", key, R"(": {"device": "cpu", "shape": )", shape,
                      R"(, "dtype": "torch.)", dtype,
                      R"(", "is_nested": false},)");
}

// A folder with these entries in its meta.json, and these files.
fs::path Folder(std::string_view entries,
                const std::map<std::string, std::string>& files = {},
                const fs::path& path = NewFolder()) {
  fs::create_directories(path);
  WriteFile(path / "meta.json",
            absl::StrCat("{", entries, R"("shape": [], "device": "None", )",
                         kDense, "}"));
  for (const auto& [name, bytes] : files) {
    fs::create_directories((path / name).parent_path());
    WriteFile(path / name, bytes);
  }
  return path;
}

// Both ways of reading fail, naming `file` and the cause.
testing::AssertionResult Refused(const fs::path& path, std::string_view file,
                                 std::string_view cause) {
  for (const absl::Status& status :
       {Load(path).status(), LoadMapped(path).status()}) {
    if (!absl::StrContains(status.message(),
                           (file.empty() ? path : path / file).string()) ||
        !absl::StrContains(status.message(), cause)) {
      return testing::AssertionFailure() << status;
    }
  }
  return testing::AssertionSuccess();
}

fs::path SingleFile(std::string_view data, std::string_view leaves) {
  const std::string json = absl::StrCat(
      R"({"cls": "TensorDict", "non_tensors": {}, "cls_metadata": {"batch_size": []}, "leaves": {)",
      leaves, "}}");
  internal::ByteWriter out;
  out.WriteRaw(absl::StrCat(data, json));
  out.Write<int64_t>(std::ssize(json));
  return WriteFile(NewFolder() / "one", out.written());
}

TEST(Loading, TellsRawNamesFromEscapedOnes) {
  const std::string entries = Tensor("a b") + Tensor("a%20b");
  for (const fs::path& path :
       {Folder(entries, {{"a b.memmap", "1"}, {"a%20b.memmap", "2"}}),
        Folder(entries, {{"a%20b.memmap", "1"}, {"a%2520b.memmap", "2"}})}) {
    const TensorDict data = Load(path).value();
    EXPECT_EQ(data["a b"].item<int>(), '1');
    EXPECT_EQ(data["a%20b"].item<int>(), '2');
  }
}

TEST(Loading, TakesALongerFileAndAnEditedMetaJson) {
  const fs::path path = Folder(Tensor("a") + "\r\n\t\"comment\": \"mine\",\r\n",
                               {{"a.memmap", "xyz"}});
  WriteFile(path / "meta.json", "\xEF\xBB\xBF" + ReadFile(path / "meta.json"));
  EXPECT_EQ(Load(path).value()["a"].item<int>(), 'x');
}

TEST(Loading, NamesAFileThatIsShortOrMissing) {
  EXPECT_TRUE(
      Refused(Folder(Tensor("a", "[2]", "int16"), {{"a.memmap", "xyz"}}),
              "a.memmap", "takes 4 bytes, and it has 3"));
  EXPECT_TRUE(
      Refused(Folder(Tensor("a", "[1000000000000]"), {{"a.memmap", "x"}}),
              "a.memmap", "cut short"));
  EXPECT_TRUE(Refused(Folder(Tensor("a")), "a.memmap", "is missing"));
  EXPECT_TRUE(
      Refused(Folder(R"("n": {"type": "TensorDict"},)"), "n", "is missing"));
  EXPECT_TRUE(Refused(NewFolder(), "", "no meta.json"));
  EXPECT_TRUE(Refused(NewFolder() / "absent", "", "No such file"));
}

TEST(Loading, NamesAMetaJsonThatMakesNoSense) {
  const std::map<std::string, const char*> causes = {
      {"\"a\": ", "invalid JSON"},
      {Tensor("a") + Tensor("a"), "appears twice"},
      {Tensor(""), "key is empty"},
      {Tensor("a", "[-1]"), R"("a": the shape [-1] is impossible)"},
      {Tensor("a", "[0, 4294967296, 4294967296]"), "is impossible"},
      {Tensor("a", "[1.5]"), "must be an int64"},
      {Tensor("a", "[1]", "qint8"), R"(the dtype "qint8" is not supported)"},
      {R"("a": {"shape": [1, 1], "dtype": "torch.int8", "is_nested": true},)",
       "ragged"},
      {R"("_names": ["time"],)", "1 names for the 0 batch dims"},
      {R"("_format_version": 2,)",
       "format version 2, and this build reads up to 1"},
      {"\"a\": " + std::string(1'000'000, '['), "nested at most 128 deep"}};
  for (const auto& [entries, cause] : causes)
    EXPECT_TRUE(Refused(Folder(entries), "meta.json", cause));

  const fs::path path = NewFolder();
  ASSERT_OK(Save(TensorDict({{"a", Counting({2})}}, {2}), path));
  WriteFile(path / "meta.json",
            absl::StrReplaceAll(ReadFile(path / "meta.json"),
                                {{"},\"shape\":[2]", "},\"shape\":[3]"}}));
  EXPECT_TRUE(
      Refused(path, "meta.json", "does not start with the batch size [3]"));
  fs::resize_file(path / "meta.json", int64_t{1} << 32);
  EXPECT_TRUE(Refused(path, "meta.json", "at most 64 MiB"));
}

TEST(Loading, NeverLeavesTheFolderNorWaitsOnAPipe) {
  const fs::path outer = Folder(Tensor("secret"), {{"secret.memmap", "s"}});
  EXPECT_TRUE(Refused(Folder(Tensor("../secret"), {}, outer / "up"),
                      "..%2Fsecret.memmap", "is missing"));
  EXPECT_TRUE(
      Refused(Folder(R"("..": {"type": "TensorDict"},)", {}, outer / "dots"),
              "%2E%2E", "is missing"));
  const fs::path path = Folder(Tensor("a"), {}, outer / "odd");
  fs::create_symlink("../secret.memmap", path / "a.memmap");
  EXPECT_TRUE(Refused(path, "a.memmap", "symbolic link"));
  fs::remove(path / "a.memmap");
  ASSERT_EQ(mkfifo((path / "a.memmap").c_str(), 0600), 0);
  EXPECT_TRUE(Refused(path, "a.memmap", "neither a regular file"));
}

TEST(Loading, LimitsNesting) {
  const fs::path top = NewFolder();
  fs::path inner;
  for (int level = 0; level < 40; ++level, inner /= "n")
    Folder(R"("n": {"type": "TensorDict"},)", {}, top / inner);
  EXPECT_TRUE(Refused(top, "n/n/n", "at most 32 levels"));
}

TEST(Loading, NoticesALostMemberOfALazyStack) {
  const fs::path path = NewFolder();
  ASSERT_OK(Save(LazyStack({TensorDict(), TensorDict(), TensorDict()}), path));
  fs::rename(path / "2", path / "3");
  EXPECT_TRUE(Refused(path, "2", "is missing"));
  WriteFile(
      path / "meta.json",
      R"({"_type": "<class 'tensordict._lazy.LazyStackedTensorDict'>", "stack_dim": 0})");
  EXPECT_TRUE(Refused(path, "2", "is missing"));
}

TEST(Loading, RefusesBytesThatAreNoBools) {
  EXPECT_TRUE(test::Failed(
      Load(Folder(Tensor("a", "[1]", "bool"), {{"a.memmap", "x"}})),
      absl::StatusCode::kDataLoss, "a.memmap: a bool is neither"));
}

TEST(Loading, MapsAFolderLargerThanMemoryButDoesNotCopyIt) {
  const int64_t rows = 2 * internal::PhysicalMemory() / 1024;
  const fs::path path = Folder(Tensor("a", absl::StrCat("[", rows, ", 1024]")),
                               {{"a.memmap", "first"}});
  // A hole, which takes no room.
  fs::resize_file(path / "a.memmap", rows * 1024);
  const TensorDict data({{"a", LoadMapped(path).value()["a"]}}, {rows});
  EXPECT_TRUE(test::Equal(
      Index(data, {test::Longs({0, -1})})["a"].select(1, 0).to(at::kLong),
      test::Longs({'f', 0})));
  EXPECT_TRUE(test::Failed(Load(path), absl::StatusCode::kResourceExhausted,
                           "LoadMapped"));
}

TEST(Loading, NamesASingleFileThatIsCutShortOrInconsistent) {
  const fs::path path = NewFolder() / "one";
  ASSERT_OK(SaveConsolidated(TensorDict({{"a", Counting({2})}}, {2}), path));
  const std::string bytes = ReadFile(path);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(Refused(WriteFile(path, bytes.substr(0, size)), "", ""))
        << size;
  }
  EXPECT_TRUE(Refused(
      WriteFile(path,
                absl::StrReplaceAll(bytes, {{"TNDMFILE\x01", "TNDMFILE\x02"}})),
      "", "format version 2"));

  EXPECT_OK(
      Load(SingleFile("12345678", R"("a": ["torch.int32", [2], 0, 8, 0])")));
  EXPECT_TRUE(
      Refused(SingleFile("1234", R"("a": ["torch.int32", [2], 0, 8, 0])"), "",
              "the tensors end at 4"));
  EXPECT_TRUE(
      Refused(SingleFile("12345678", R"("a": ["torch.int32", [1], -4, 0, 0])"),
              "", "from -4 to 0"));
  EXPECT_TRUE(
      Refused(SingleFile("12345678", R"("a": ["torch.int32", [1], 1, 5, 0])"),
              "", "cannot start at byte 1"));
  EXPECT_TRUE(Refused(
      SingleFile(
          "1234",
          R"("a": ["torch.int32", [1], 0, 4, 0], "b": ["torch.int32", [1], 0, 4, 0])"),
      "", "overlaps"));
}

}  // namespace
}  // namespace tandem
