// Mistakes on the command line and in configs.

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

using testing::HasSubstr;

void ExpectRefusal(Tandem&& program, const char* message) {
  EXPECT_EQ(program.Wait(), 2) << message;
  EXPECT_THAT(program.Stderr(), HasSubstr(message));
  EXPECT_TRUE(std::filesystem::is_empty(program.folder())) << message;
}

TEST(Usage, EverySubcommandsHelpHasAnExample) {
  Tandem overview({"--help"});
  ASSERT_EQ(overview.Wait(), 0);
  const std::string help = overview.Stdout();
  int found = 0;
  for (const std::string_view line :
       absl::StrSplit(help.substr(help.find("SUBCOMMANDS:")), '\n')) {
    if (line.size() < 3 || !line.starts_with("  ") || line[2] == ' ') continue;
    const std::string name(line.substr(2, line.find(' ', 2) - 2));
    Tandem program({name, "--help"});
    EXPECT_EQ(program.Wait(), 0);
    EXPECT_THAT(program.Stdout(), HasSubstr("Example: tandem " + name));
    ++found;
  }
  EXPECT_GE(found, 7);
}

TEST(Usage, TheVersionIsTheModulesAndNamesTheBuild) {
  Tandem program({"--version"});
  ASSERT_EQ(program.Wait(), 0);
  const std::string text = program.Stdout();
  ASSERT_THAT(text,
              testing::MatchesRegex("tandem [0-9.]+\ncommit: fixed\nlibtorch: "
                                    "2[.].+\ninstruction set: [A-Z].+\n"));
  const std::string version = text.substr(7, text.find('\n') - 7);
  EXPECT_THAT(ReadFile("MODULE.bazel"),
              HasSubstr("version = \"" + version + "\""));
}

TEST(Usage, ABadCommandLineExitsWith2) {
  ExpectRefusal(Tandem({}), "train");
  ExpectRefusal(Tandem({"trian"}), R"(did you mean "train"?)");
  ExpectRefusal(Tandem({"train"}), "config is required");
  ExpectRefusal(Tandem({"train", "absent.yaml"}), "absent.yaml: cannot read");
  ExpectRefusal(Tandem({"actor"}), "--connect");
  ExpectRefusal(Tandem({"actor", "--connect", "5000"}), "is not HOST:PORT");
  ExpectRefusal(Tandem({"actor", "--run-dir", "run", "--device", "cuda:99"}),
                "there is no device");
  ExpectRefusal(Training({"out=", "resume=true"}), "needs out");
}

TEST(Usage, ABadConfigExitsWith2BeforeAnyWork) {
  const std::map<std::string, const char*> messages = {
      {"env.id=Cartpole-v0", R"(did you mean "CartPole-v1"?)"},
      {"env.args.max_episode_step=5",
       R"(did you mean "env.args.max_episode_steps"?)"},
      {"model.hidden=[64, 0]", R"("model.hidden" must be at least 1)"},
      {"lr=0.1",
       R"(command line: unknown key "lr"; did you mean "optimizer.lr"?)"},
      {"total_frames=1.5", R"("total_frames" must be a whole number)"},
      {"ppo.gamma=1.01", R"("ppo.gamma" must be at most 1)"},
      {"ppo.minibatches=257", "an update has only 256 frames"},
      {"actors=3", R"(a section of keys such as "actors.)"},
      {"actors.listen=0.0.0.0:0", "not a loopback address"},
      {"actors.token_file=absent", R"(the token file "absent" cannot be read)"},
      {"actors.devices=[cpu, cuda:99]",
       R"("actors.devices" cannot be used: there is no device "cuda:99")"},
      {"learners.devices=gpu", R"(there is no device "gpu")"},
      {"learners.count=5", "each learner needs a shard of its own"},
      {"learners.interface=absent0", "no network interface"},
      {"unroll_length=16e6", "the limit is 1023"}};
  for (const auto& [change, message] : messages)
    ExpectRefusal(Training({change}), message);
}

TEST(Usage, AMisspeltKeyIsShownWithItsLine) {
  const std::string config =
      WriteFile(NewFolder() / "my.yaml",
                "\xEF\xBB\xBF"
                "env:\r\n  id: CartPole-v1\r\nppo:\r\n  clip_epsilom: 0.1\r\n");
  ExpectRefusal(
      Tandem({"train", config}),
      R"(my.yaml:4: unknown key "ppo.clip_epsilom"; did you mean "ppo.clip_epsilon"?)");
}

TEST(Usage, ARunIsNeverOverwritten) {
  Training first(Brief({"actors.count=0"}));
  const nlohmann::json summary = first.Summary();
  Tandem second({"train", ShippedConfig("cartpole_ppo"), "out=run", "seed=1"},
                first.folder());
  EXPECT_EQ(second.Wait(), 2);
  EXPECT_THAT(second.Stderr(), HasSubstr("already holds a run"));
  EXPECT_EQ(first.Summary(), summary);
  EXPECT_EQ(first.Metrics().size(), 8);
}

}  // namespace
}  // namespace tandem::test
