// Who can reach a run, and who is let in.
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string NewTokenFile(const std::string& token) {
  return WriteFile(NewFolder() / "token", token + "0123456789abcdef\n");
}

std::vector<std::string> Columns(std::string_view line) {
  return absl::StrSplit(line, ' ', absl::SkipEmpty());
}

// The hosts of the listening sockets of a process and its children, as the
// kernel's tables have them.
void AddListeningHosts(const std::string& pid,
                       std::vector<std::string>& hosts) {
  std::set<std::string> open_files;
  for (std::error_code gone; const fs::directory_entry& entry :
                             fs::directory_iterator("/proc/" + pid + "/fd")) {
    open_files.insert(fs::read_symlink(entry.path(), gone));
  }
  for (const std::string_view line :
       absl::StrSplit(ReadFile("/proc/net/tcp") + ReadFile("/proc/net/tcp6"),
                      '\n', absl::SkipEmpty())) {
    const std::vector<std::string> columns = Columns(line);
    if (columns[3] == "0A" &&
        open_files.contains("socket:[" + columns[9] + "]")) {
      hosts.push_back(columns[1].substr(0, columns[1].find(':')));
    }
  }
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    if (absl::StrContains(ReadFile(entry.path() / "status"),
                          "\nPPid:\t" + pid + "\n")) {
      AddListeningHosts(entry.path().filename(), hosts);
    }
  }
}

std::vector<std::string> ListeningHosts(const Words& overrides) {
  const Training run(Joined({"total_frames=1e9"}, overrides));
  run.AwaitAnUpdate();
  std::vector<std::string> hosts;
  AddListeningHosts(std::to_string(run.pid()), hosts);
  return hosts;
}

TEST(Access, ByDefaultOnlyLoopbackIsListenedOn) {
  const std::string loopback = "0100007F";
  EXPECT_THAT(ListeningHosts({}), testing::ElementsAre(loopback));
  EXPECT_THAT(ListeningHosts({"actors.count=0"}), testing::IsEmpty());
  EXPECT_THAT(
      ListeningHosts({"learners.count=2", "actors.transport=collective",
                      "actors.count=1"}),
      testing::AllOf(testing::SizeIs(testing::Gt(2)), testing::Each(loopback)));
}

TEST(Access, WithATokenFileOnlyItsHoldersAndLocalActorsJoin) {
  const std::string token = NewTokenFile("right");
  Training run(Brief(
      {"actors.token_file=" + token, "actors.count=1", "actors.min_count=2"}));
  const std::string address = run.AwaitEvent("listening").at("address");
  const std::string local = ReadFile(absl::StrCat(
      "/proc/", run.AwaitEvent("actor_joined").at("pid").get<int64_t>(),
      "/cmdline"));
  EXPECT_THAT(
      absl::StrJoin(absl::StrSplit(local, '\0'), " "),
      testing::ContainsRegex(
          " --tandem-worker actor [0-9]+ 127.0.0.1:[0-9]+ cpu [0-9]+ $"));

  for (const auto& [words, message] : std::map<Words, const char*>{
           {{}, "pass that with --token-file"},
           {{"--insecure"}, "pass that with --token-file"},
           {{"--token-file", NewTokenFile("wrong")}, "another token"}}) {
    Tandem stranger(Joined({"actor", "--connect", address}, words));
    EXPECT_EQ(stranger.Wait(), 1);
    EXPECT_THAT(stranger.Stderr(), HasSubstr(message));
  }
  Tandem holder({"actor", "--connect", address, "--token-file", token});
  EXPECT_EQ(run.Digest(), Training(Brief()).Digest());
  EXPECT_EQ(holder.Wait(), 0) << holder.Stderr();
  EXPECT_EQ(run.Summary().at("actors_joined"), 2);
}

TEST(Access, AnotherBuildOrAMissingEnvironmentIsRefusedWithTheReason) {
  for (const auto& [env, message] :
       {std::pair("env.id=CartPole-v1", "a different build"),
        std::pair("env.id=Corridor", R"(unknown environment "Corridor")")}) {
    const Training run({env, "actors.remote_only=true"});
    Process stock({fs::absolute("cli/tandem"), "actor", "--run-dir", run.out()},
                  NewFolder());
    EXPECT_EQ(stock.Wait(), 1);
    EXPECT_THAT(stock.Stderr(), HasSubstr(message));
    EXPECT_THAT(run.AwaitEvent("actor_refused").at("reason").get<std::string>(),
                HasSubstr(message));
  }
  Training lenient(
      Brief({"actors.remote_only=true", "actors.allow_other_builds=true"}));
  EXPECT_EQ(
      Process({fs::absolute("cli/tandem"), "actor", "--run-dir", lenient.out()},
              NewFolder())
          .Wait(),
      0);
  EXPECT_EQ(lenient.Digest(), Training(Brief()).Digest());
}

}  // namespace
}  // namespace tandem::test
