// docs/config.md has every key that a run reads, with its default, and no
// other.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/text.h"
#include "tandem/tests/support/files.h"
#include "tandem/trainers/config/new_defaults.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/run/training_state.h"

namespace tandem::internal {
namespace {

using Defaults = std::map<std::string, std::set<std::string>>;

std::vector<std::string> InBackticks(std::string_view cell) {
  const std::vector<std::string> pieces = absl::StrSplit(cell, '`');
  std::vector<std::string> quoted;
  for (size_t i = 1; i < pieces.size(); i += 2) quoted.push_back(pieces[i]);
  return quoted;
}

std::string Plain(const std::string& value) {
  const std::optional<double> number = ParseNumber(value);
  return number ? FormatNumber(*number) : value;
}

// A default in words, which depends on something else, gives no value.
Defaults Documented() {
  Defaults keys;
  const std::string page = test::ReadFile("docs/config.md");
  for (const std::string_view line : absl::StrSplit(page, '\n')) {
    const std::vector<std::string_view> cells = absl::StrSplit(line, '|');
    if (!line.starts_with("| `")) continue;
    for (const std::string& key : InBackticks(cells.at(1))) {
      std::set<std::string>& values = keys[key];
      for (const std::string& value : InBackticks(cells.at(2)))
        values.insert(Plain(value));
    }
  }
  return keys;
}

Defaults Read() {
  std::vector<Args> configs = {
      {{"env.id", "ConnectFour-v0"}},
      {{"env.id", "ConnectFour-v0"}, {"self_play.pool", "1"}}};
  for (const std::string& algorithm : AlgorithmIds()) {
    configs.push_back(
        {{"algorithm", algorithm},
         {"env.id", algorithm == "sac" ? "Pendulum-v1" : "CartPole-v1"}});
  }
  Defaults keys;
  for (const Args& config : configs) {
    AddNewDefaults(config);
    const Settings settings = ReadSettings(config);
    Group alone;
    const TrainingState state(config, settings,
                              EnvDescription::Of(settings.job), 1, alone);
    for (const Args::Entry& entry : config.Resolved()) {
      if (entry.name.starts_with("env.args.")) continue;
      const std::string items = absl::StrJoin(entry.items, ", ");
      keys[entry.name].insert(entry.is_list ? "[" + items + "]" : Plain(items));
    }
  }
  return keys;
}

TEST(ConfigReference, HasEveryKeyWithItsDefaultAndNoOther) {
  Defaults documented = Documented();
  Defaults read = Read();
  ASSERT_THAT(AlgorithmIds(),
              testing::ElementsAre("dqn", "impala", "ppo", "sac"));
  // These were given here.
  read["self_play.pool"].erase("1");
  read["algorithm"] = {ReadSettings({{"env.id", "CartPole-v1"}}).algorithm};
  for (const auto& [key, values] : read) {
    const auto row = documented.extract(key);
    if (row.empty()) {
      ADD_FAILURE() << key << " is not documented";
    } else if (!row.mapped().empty()) {
      EXPECT_EQ(row.mapped(), values) << key;
    }
  }
  // Five sections, and a key whose default needs the checkpoint.
  EXPECT_THAT(documented,
              testing::ElementsAre(
                  testing::Key("agents.groups"), testing::Key("agents.sides"),
                  testing::Key("decay_frames"), testing::Key("env.args"),
                  testing::Key("env.python"), testing::Key("env.transforms")));
}

}  // namespace
}  // namespace tandem::internal
